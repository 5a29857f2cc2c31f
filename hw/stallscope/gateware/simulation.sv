// What an RTL engine puts around a block of the user's own. None of it is exported.

// `run` changes at the rising edge, so the gate moves only while the clock is low.
module stallscope_gate (input wire clk, input wire run, output wire gated);
  reg open = 1'b1;
  always @(negedge clk) open <= run;
  assign gated = clk & open;
endmodule

// An X would spread to the counters, so it is reported and replaced by 0.
module stallscope_known #(parameter WIDTH = 1) (
  input wire [WIDTH-1:0] raw,
  output wire [WIDTH-1:0] known,
  output wire [WIDTH-1:0] unknown
);
  function automatic [WIDTH-1:0] ones(input [WIDTH-1:0] bits);
    bit [WIDTH-1:0] two_state;
    two_state = bits;
    ones = two_state;
  endfunction
  assign known = ones(raw);
  assign unknown = ~(known | ones(~raw));
endmodule

module stallscope_tap #(parameter WIDTH = 1, parameter FILE = "") (
  input wire clk,
  input wire transfers,
  input wire [31:0] cycle,
  input wire [WIDTH-1:0] word
);
  // No argument of more than 8,192 bits can be printed in Verilator.
  localparam PIECE = WIDTH < 4096 ? WIDTH : 4096, PIECES = (WIDTH + PIECE - 1) / PIECE;
  wire [PIECES*PIECE-1:0] padded = word;
  integer file, piece;
  initial file = $fopen(FILE, "w");
  always @(posedge clk) if (transfers && file != 0) begin
    $fwrite(file, "%h ", cycle);
    for (piece = PIECES - 1; piece >= 0; piece = piece - 1) $fwrite(file, "%h", padded[piece*PIECE +: PIECE]);
    $fwrite(file, "\n");
  end
endmodule
