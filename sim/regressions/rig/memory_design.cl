// Kernels that reach one bank in every way.
typedef struct { uchar tag; ushort length; uint sum; } record;

kernel void bump(global const uint16 *restrict from, global uint16 *restrict to, int n) {
    for (int i = 0; i < n; i++) to[i] = from[i] + 1;
}

// It writes single fields and single bytes, and must leave their neighbours alone.
kernel void label(global record *restrict records, global uchar *restrict tags, int n) {
    for (int i = 0; i < n; i++) {
        tags[i] = records[i].tag;
        records[i].length = i;
    }
}

// Each trip may read what the one before has written.
kernel void histogram(global uint *restrict bins, int n) {
    for (int i = 0; i < n; i++) bins[i * i % 3] += i;
}

__attribute__((num_compute_units(2)))
kernel void count(global uint *restrict total) {
    atomic_add(total, get_global_id(0));
}
