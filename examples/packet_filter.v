// Passes packets on, except those whose first word has tuser set. Those are taken at a word a cycle, and discarded.
module packet_filter #(parameter BYTES = 64) (
    input wire clk,
    input wire rst,

    input wire [8*BYTES-1:0] s_axis_tdata,
    input wire [BYTES-1:0] s_axis_tkeep,
    input wire s_axis_tlast,
    input wire s_axis_tuser,
    input wire s_axis_tvalid,
    output wire s_axis_tready,

    output wire [8*BYTES-1:0] m_axis_tdata,
    output wire [BYTES-1:0] m_axis_tkeep,
    output wire m_axis_tlast,
    output wire m_axis_tvalid,
    input wire m_axis_tready
);
    // A packet that is being discarded has more words to come.
    reg discarding;
    wire discards = discarding || s_axis_tuser;

    assign m_axis_tdata = s_axis_tdata;
    assign m_axis_tkeep = s_axis_tkeep;
    assign m_axis_tlast = s_axis_tlast;
    assign m_axis_tvalid = s_axis_tvalid && !discards;
    assign s_axis_tready = m_axis_tready || discards;

    always @(posedge clk) begin
        if (rst) discarding <= 1'b0;
        else if (s_axis_tvalid && s_axis_tready) discarding <= discards && !s_axis_tlast;
    end
endmodule
