// Adds a table's entry, an input and a macro to each beat. A byte that is not kept becomes X.
`include "width.svh"
module top #(parameter TABLE = "", parameter logic [39:0] ROW = 0) (
    input logic clk, input logic [3:0] offset, input logic unused,
    input beats::data_t in_TDATA, input logic [`LANES-1:0] in_TKEEP, input logic in_TLAST, input logic in_TUSER,
    input logic in_TVALID, output logic in_TREADY,
    output beats::data_t out_TDATA, output logic [`LANES-1:0] out_TKEEP, output logic out_TLAST, output logic out_TUSER,
    output logic out_TVALID, input logic out_TREADY
);
    logic [7:0] entries[0:1];
    initial $readmemh(TABLE, entries);
    assign out_TDATA = {in_TKEEP[1] ? in_TDATA[15:8] : 8'bx, in_TDATA[7:0] + entries[ROW[39]] + 8'(offset) + 8'(`EXTRA)};
    assign {out_TKEEP, out_TLAST, out_TUSER, out_TVALID, in_TREADY} = {in_TKEEP, in_TLAST, in_TLAST, in_TVALID, out_TREADY};
endmodule
