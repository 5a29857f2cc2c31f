"""How wide may a word be before a 40 Gbit/s link stalls its writer?

    stallscope run link                                   float8 at 294.55 MHz: the link stalls 47% of the time
    stallscope run link -D lanes=4 -D mhz=308             float4 at 308 MHz: no stall, at almost the same bandwidth
    stallscope run link -D lanes=4 -D mhz=308 -D pad=256  float4 in 256-bit wire words: half the bandwidth is padding

The stall does not stay at the link: `generate` never touches it, and stalls just as much.
"""

import stallscope as ss


def design(lanes=8, mhz=294.55, gbit=40, pad=0, n=100_000):
    d = ss.Design(clock_mhz=mhz)
    word = ss.vector(ss.f32, lanes)
    samples = d.channel("samples", word, depth=4)
    wire = d.link("wire", word, gbit_per_s=gbit, pad_to_bits=pad or None)
    received = d.buffer("received", word, n)

    @d.kernel
    def generate():
        for i in range(n):
            samples.write(word(ss.f32(i)))

    @d.kernel
    def send():
        for _ in range(n):
            wire.write(samples.read() * 2.0)

    @d.kernel
    def receive():
        for i in range(n):
            received[i] = wire.read()

    return d
