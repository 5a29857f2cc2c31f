// Gives each packet, of at most 16 bytes, backwards. Once its input breaks a rule of AXI4-Stream, it gives only zeros.
module reverser (
    input wire clk,
    input wire rst,
    input wire [7:0] s_axis_tdata,
    input wire s_axis_tlast,
    input wire s_axis_tvalid,
    output wire s_axis_tready,
    output wire [7:0] m_axis_tdata,
    output wire m_axis_tlast,
    output reg m_axis_tvalid,
    input wire m_axis_tready
);
    reg [7:0] stack[0:15];
    reg [3:0] held;
    reg [8:0] offer;
    reg waited, offended;

    // Ready comes a cycle after the offer, and so also within a pause of the design.
    assign s_axis_tready = waited && !m_axis_tvalid;
    assign m_axis_tdata = offended ? 8'd0 : stack[held];
    assign m_axis_tlast = held == 0;

    always @(posedge clk) begin
        waited <= s_axis_tvalid && !s_axis_tready;
        offer <= {s_axis_tlast, s_axis_tdata};
        if (waited && !(s_axis_tvalid && offer == {s_axis_tlast, s_axis_tdata})) offended <= 1;
        if (s_axis_tvalid && s_axis_tready) begin
            stack[held] <= s_axis_tdata;
            if (s_axis_tlast) m_axis_tvalid <= 1;
            else held <= held + 1;
        end
        if (m_axis_tvalid && m_axis_tready) begin
            if (m_axis_tlast) m_axis_tvalid <= 0;
            else held <= held - 1;
        end
        if (rst) {held, waited, offended, m_axis_tvalid} <= 0;
    end
endmodule
