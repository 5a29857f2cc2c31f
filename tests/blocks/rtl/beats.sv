`include "width.svh"
package beats;
    localparam int LANES = `LANES;
    typedef logic [8*LANES-1:0] data_t;
endpackage
