"""The design of the bench `axi-memory`."""

from pathlib import Path

import stallscope as ss

WORDS, RECORDS = 40, 50


def design() -> ss.Design:
    d = ss.Design(compiler="native")
    d.opencl(Path(__file__).with_suffix(".cl"))
    word = ss.vector(ss.u32, 16)
    for name, type, count in (
        ("from", word, WORDS),
        ("to", word, WORDS),
        ("records", ss.u64, RECORDS),
        ("tags", ss.u8, RECORDS + 1),
        ("bins", ss.u32, 3),
        ("total", ss.u32, 1),
    ):
        d.buffer(name, type, count, bank=0)
    return d
