// Doubles a word in DELAY cycles, and takes no other meanwhile. FLAW breaks the word 3.
`timescale 1ns / 1ps
module slow #(parameter DELAY = 0, parameter FLAW = "none") (
    input aclk, input aresetn,
    input [7:0] s_axis_tdata, input s_axis_tvalid, output s_axis_tready,
    output [7:0] m_axis_tdata, output m_axis_tvalid, input m_axis_tready
);
    reg [7:0] byte;  // A keyword of SystemVerilog.
    reg full, waited;
    integer left;
    wire flawed = full && byte == 3;
    assign s_axis_tready = FLAW == "x-ready" && s_axis_tdata == 3 ? 1'bx : !full;
    assign m_axis_tvalid = flawed && FLAW == "x-valid" ? 1'bz
        : full && left == 0 && !(flawed && (FLAW == "withdraws" && waited || FLAW == "stops"));
    assign m_axis_tdata = !full || flawed && FLAW == "x-data" ? 8'bx : 2 * byte + (flawed && FLAW == "changes" && waited);

    always @(posedge aclk or negedge aresetn)
        if (!aresetn) {full, waited, left} <= 0;
        else begin
            waited <= m_axis_tvalid && !m_axis_tready;
            if (left != 0) left <= left - 1;
            if (m_axis_tvalid && m_axis_tready) full <= 0;
            if (s_axis_tvalid && s_axis_tready) {full, byte, left} <= {1'b1, s_axis_tdata, 32'd0 + DELAY};
        end
endmodule
