"""The port between a site and its bank, and between a bank and the memory behind it."""

from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out


def memory_port(row_bits: int, row_bytes: int, *, settles: bool = False) -> wiring.Signature:
    """A `request` writes the bytes of `data` that `mask` names or, with none named, reads the row.

    Each read gets one `response`, in order, and no sooner than the next cycle. A response cannot be refused: whoever
    asks has kept room for it. It comes in exactly the next cycle, unless the schedule's memory `is_external`.

    Requests take effect in the order of the cycles in which they are accepted, over all the ports of one bank. A
    request that is not accepted may be withdrawn.

    The port of an external memory `settles`: `unsettled` is set while the port offers a write, or has made one that
    those outside the design may not see yet.
    """
    request = data.StructLayout({"row": row_bits, "mask": row_bytes, "data": 8 * row_bytes})
    response = wiring.Signature({"valid": Out(1), "payload": Out(8 * row_bytes)})
    members = {"request": Out(stream.Signature(request)), "response": In(response)}
    return wiring.Signature(members | ({"unsettled": In(1)} if settles else {}))
