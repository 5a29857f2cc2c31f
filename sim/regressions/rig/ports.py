"""An export whose ports have every sideband, and an input that cannot wait."""

import stallscope as ss
from stallscope.builder import finalize
from stallscope.gateware.pins import Pins
from stallscope.schedule import Schedule, build_schedule

DEPTH = 8
"""Of the lossy input."""


def ports_schedule() -> Schedule:
    d = ss.Design(clock_mhz=250)
    # The fields of tdata are not neighbours.
    beat = ss.struct(
        last=ss.uint(1), low=ss.u16, id=ss.uint(3), high=ss.u16, keep=ss.uint(4), user=ss.uint(5), dest=ss.uint(2)
    )
    sideband = {f"t{field}": field for field in ("last", "keep", "user", "id", "dest")}
    rx, tx = d.link("rx", beat, sideband=sideband), d.link("tx", beat, sideband=sideband)
    adc, dac = d.link("adc", ss.u16, gbit_per_s=2, depth=DEPTH, lossy=True), d.link("dac", ss.u16)

    @d.kernel(autorun=True)
    def route() -> None:
        word = rx.read()
        tx.write(
            beat(
                last=word.last,
                low=word.high,
                id=word.id,
                high=word.low,
                keep=word.keep,
                user=word.user + 1,
                dest=word.id,
            )
        )

    @d.kernel(autorun=True)
    def sample() -> None:
        dac.write(adc.read())

    return build_schedule(finalize(d).network)


def ports_export() -> Pins:
    return Pins(ports_schedule(), counters=False)
