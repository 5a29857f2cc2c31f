"""Sites that ask at random, a slave that reorders all it may, and a plain array that says what each read must see."""

import random
from collections import deque

import pytest

from stallscope.gateware.axi_memory.bank import AxiBank
from stallscope.gateware.axi_memory.master import Sizes
from stallscope.schedule.banks import BankPort
from tests.gateware.bench import simulate
from tests.support.axi_memory import AxiMemory

LOAD, STORE, ATOMIC = (
    BankPort(price=1, switched=1, far=1, stream=0, reads=reads, writes=writes)
    for reads, writes in ((True, False), (False, True), (True, True))
)
# So small that every ring and counter wraps, and every limit is met.
SMALL = Sizes(word_bytes=2, longest=4, read_words=8, read_bursts=4, write_bursts=4)
ROWS = 32


class Site:
    """Asks for runs of rows. An atomic adds one to the row that it has read."""

    def __init__(self, kind, port, dice):
        self.kind, self.port, self._dice = kind, port, dice
        self.expected, self.row, self.old, self.updating, self.served = deque(), 0, None, False, 0

    def ask(self, ctx, size, *, goes_on):
        dice = self._dice
        writes = self.updating or self.kind is STORE
        self.mask = ((1 << size) - 1 if self.updating else dice.randrange(1, 1 << size)) * writes
        self.data = ((self.old or 0) + 1) % (1 << 8 * size) if self.updating else dice.getrandbits(8 * size)
        odds = 0.05 if self.kind is ATOMIC else 0.5
        ctx.set(self.port.request.valid, self.old is not None if self.updating else goes_on and dice.random() < odds)
        ctx.set(self.port.request.payload, {"row": self.row, "mask": self.mask, "data": self.data})

    def take_response(self, ctx):
        if ctx.get(self.port.response.valid):
            self.old = self.expected.popleft()
            assert ctx.get(self.port.response.payload) == self.old

    def be_served(self, image, size):
        start, self.served = self.row * size, self.served + 1
        if not self.mask:
            self.expected.append(int.from_bytes(image[start : start + size], "little"))
        for offset, byte in enumerate(self.data.to_bytes(size, "little")):
            if self.mask >> offset & 1:
                image[start + offset] = byte
        self.updating, self.old = self.kind is ATOMIC and not self.updating, None
        if not self.updating:
            self.row = (self.row + 1) % ROWS if self._dice.random() < 0.8 else self._dice.randrange(ROWS)


@pytest.mark.parametrize(
    ("kinds", "size", "seed"), [((LOAD, STORE, LOAD, STORE), 2, 1), ((STORE, ATOMIC, LOAD, ATOMIC), 4, 2)]
)
def test_requests_take_effect_in_the_order_in_which_they_are_accepted(kinds, size, seed, cycles=900):
    dice, bank = random.Random(seed), AxiBank(kinds, row_bits=5, row_bytes=size, sizes=SMALL)
    image = bytearray(dice.randbytes(ROWS * size))
    memory = AxiMemory(bank.axi, image, latency=12, dice=dice, base=5 << 12)
    sites = [Site(kind, port, dice) for kind, port in zip(kinds, bank.ports, strict=True)]

    async def testbench(ctx):
        ctx.set(bank.page, 5)
        for cycle in range(cycles + 200):
            enable = cycle % 200 < 160 and dice.random() < 0.9
            ctx.set(bank.enable, enable)
            memory.drive(ctx)
            for site in sites:
                site.ask(ctx, size, goes_on=cycle < cycles)
            if not any(ctx.get(site.port.unsettled) for site in sites):
                assert memory.image == image
            served = [site for site in sites if ctx.get(site.port.request.ready)]
            for site in sites if enable else ():
                site.take_response(ctx)
            for site in sorted(served, key=lambda site: site.mask):
                assert enable and not any(other.updating and site.mask for other in sites if other is not site)
                site.be_served(image, size)
            memory.accept(ctx)
            await ctx.tick()
        assert not ctx.get(bank.busy) and not ctx.get(bank.failed)

    simulate(bank, testbench)
    assert memory.image == image and not any(site.expected for site in sites)
    assert min(site.served for site in sites) > 8
    assert all(max(words for _, words in bursts) > 2 for bursts in memory.bursts.values())
