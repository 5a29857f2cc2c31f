// ap_wait: what follows it takes place in a later cycle than what precedes it.
#pragma once

#ifdef __SYNTHESIS__
_HLS_FUNCTION inline void ap_wait() { __stallscope_hls_wait(); }
#else
inline void ap_wait() {}
#endif
