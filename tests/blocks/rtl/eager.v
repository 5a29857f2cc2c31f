// Its valid waits for ready, and its output's strobes are those of its input.
`default_nettype none
module eager (
    input wire clk,
    input wire [15:0] s_tdata, input wire [1:0] s_tkeep, s_tstrb, input wire s_tvalid, output wire s_tready,
    output wire [15:0] m_tdata, output wire [1:0] m_tkeep, m_tstrb, output wire m_tvalid, input wire m_tready
);
    reg never;
    always @* never = 0;
    assign {m_tdata, m_tkeep, m_tstrb} = {14'b0, s_tstrb, s_tkeep, s_tstrb};
    assign {m_tvalid, s_tready} = {s_tvalid && m_tready, m_tready};
endmodule
