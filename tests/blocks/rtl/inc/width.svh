`ifndef WIDTH_SVH
`define WIDTH_SVH
`define LANES 2
`endif
