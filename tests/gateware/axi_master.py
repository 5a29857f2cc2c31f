"""An AXI4-Lite master for Amaranth's simulator, for one transaction at a time."""

from stallscope.gateware.axi_lite import Response


class Master:
    def __init__(self, ctx, axil):
        self.ctx, self.axil = ctx, axil

    async def write_word(self, address, word, strobes=0b1111):
        """Returns whether the write was accepted."""
        ctx, axil = self.ctx, self.axil
        for signal, value in ((axil.awaddr, address), (axil.wdata, word), (axil.wstrb, strobes), (axil.bready, 1)):
            ctx.set(signal, value)
        await self._request(axil.awvalid, axil.wvalid)
        (response,) = await ctx.tick().sample(axil.bresp).until(axil.bvalid)
        return response == Response.OKAY

    async def read_word(self, address):
        """Returns None if the read was refused."""
        ctx, axil = self.ctx, self.axil
        ctx.set(axil.araddr, address)
        ctx.set(axil.rready, 1)
        await self._request(axil.arvalid)
        response, word = await ctx.tick().sample(axil.rresp, axil.rdata).until(axil.rvalid)
        return word if response == Response.OKAY else None

    async def _request(self, *valids):
        # With nothing outstanding, the slave takes a request at once.
        for valid in valids:
            self.ctx.set(valid, 1)
        await self.ctx.tick()
        for valid in valids:
            self.ctx.set(valid, 0)

    async def write(self, register, value):
        words = range(register.words)
        return all([await self.write_word(register.address + 4 * n, value >> 32 * n & 0xFFFFFFFF) for n in words])

    async def read(self, register):
        return sum([await self.read_word(register.address + 4 * n) << 32 * n for n in range(register.words)])
