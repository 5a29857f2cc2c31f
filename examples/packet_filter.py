"""A packet filter behind a 100G MAC that cannot wait, with its table in external memory and a block in Verilog.

    stallscope run packet_filter                             on Verilator, since it has a block; nothing is lost
    stallscope run packet_filter --engine model -D depth=0   the sink's pauses now cost words
    stallscope size packet_filter                            the least depths that lose none
    stallscope verilog packet_filter --memory axi -o filter  the table lies behind an AXI4 master

`look_up` marks the first word of each packet for a blocked network, and packet_filter.v discards those packets.
"""

import numpy as np

import stallscope as ss

BYTES, MHZ = 64, 322.265
NETWORK = 30
"""Where an Ethernet frame has the first two bytes of its IPv4 destination."""


def frames(count):
    rng = np.random.default_rng(1)
    return [rng.integers(256, size=length, dtype=np.uint8) for length in rng.integers(60, 1515, count)]


def blocked_networks():
    return (np.random.default_rng(2).random(1 << 16) < 0.25).astype(np.uint8)


def words_of(frame):
    for start in range(0, len(frame), BYTES):
        part = frame[start : start + BYTES]
        yield np.pad(part, (0, BYTES - len(part))), (1 << len(part)) - 1, start + BYTES >= len(frame)


def design(packets=200, depth=256):
    d = ss.Design(clock_mhz=MHZ)
    fields = {"data": ss.vector(ss.u8, BYTES), "keep": ss.uint(BYTES), "last": ss.uint(1)}
    word_type, marked_type = ss.struct(**fields), ss.struct(**fields, user=ss.uint(1))
    sideband = {"tkeep": "keep", "tlast": "last"}

    words = [word for frame in frames(packets) for word in words_of(frame)]
    # A link's rate counts the sidebands' bits too, which a MAC does not.
    gbit_per_s = 100 * (9 * BYTES + 1) / (8 * BYTES)
    rx = d.link("rx", word_type, gbit_per_s, data=words, depth=depth, lossy=True, sideband=sideband)
    tx = d.link("tx", word_type, ready=[1] * 700 + [0] * 300, sideband=sideband)
    marked = d.channel("marked", marked_type, depth=2)
    blocked = d.buffer("blocked", ss.u8, 1 << 16, data=blocked_networks())

    @d.kernel(autorun=True)
    def look_up():
        is_first = True
        while True:
            word = rx.read()
            is_blocked = False
            if is_first:
                is_blocked = blocked[ss.u32(word.data[NETWORK]) << 8 | word.data[NETWORK + 1]] != 0
            marked.write(marked_type(data=word.data, keep=word.keep, last=word.last, user=is_blocked))
            is_first = word.last != 0

    def stand_in():
        discarding = False
        while True:
            word = marked.read()
            discards = discarding or word.user != 0
            if not discards:
                tx.write(word_type(data=word.data, keep=word.keep, last=word.last))
            discarding = discards and word.last == 0

    block = ss.Verilog(["packet_filter.v"], parameters={"BYTES": BYTES})
    d.rtl("discard", block, inputs={"s_axis": marked}, outputs={"m_axis": tx}, model=stand_in, quiet_cycles=4)
    return d
