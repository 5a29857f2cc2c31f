"""Drives any exported design from its registers.json. It needs cocotbext-axi, and nothing of Stallscope."""

import json
from pathlib import Path

from cocotbext.axi import AxiResp


class DesignError(Exception):
    """The design refused an access, or failed one of its checks."""


class Driver:
    def __init__(self, bus, description, memories=None):
        """`bus` is an AxiLiteMaster, and `description` the path of registers.json.

        For a design with AXI4 masters, `memories` gives each port's MemoryRegion, which starts where its bank does.
        """
        self.described = described = json.loads(Path(description).read_text())
        if described["format"] != 1:
            raise ValueError(f"{description} has format {described['format']}, but this driver reads format 1")
        self._bus, self._memories = bus, memories or {}
        self.registers, self.kernels, self.buffers, self.streams, self.channels = (
            {each["name"]: each for each in described[part]}
            for part in ("registers", "kernels", "buffers", "streams", "channels")
        )

    async def read(self, name):
        """Lowest word first, which captures the others, so a running counter does not tear."""
        register = self.registers[name]
        return int.from_bytes(await self._read_bytes(register["address"], _size(register)), "little")

    async def write(self, name, value):
        register = self.registers[name]
        bits = value % (1 << register["bits"])
        await self._write_bytes(register["address"], bits.to_bytes(_size(register), "little"))

    async def launch(self, name, /, *, groups=(1, 1, 1), local_size=(1, 1, 1), work_dim=0, **arguments):
        """An argument is an integer that holds the value's bits or, for a pointer, the name of a buffer."""
        kernel = self.kernels[name]
        if set(arguments) != (wanted := {parameter["name"] for parameter in kernel["parameters"]}):
            raise TypeError(f"kernel {name} takes the arguments {sorted(wanted)}, not {sorted(arguments)}")
        for parameter in kernel["parameters"]:
            value = arguments[parameter["name"]]
            if "pointer" in parameter:
                for part, register in parameter["pointer"].items():
                    await self.write(register, self.buffers[value]["pointer"][part])
            else:
                await self.write(parameter["register"], value)
        if ndrange := kernel["ndrange"]:
            await self.write(ndrange["local_size"], _packed(local_size))
            if ndrange["work_dim"]:
                await self.write(ndrange["work_dim"], work_dim)
            for register in ndrange["groups"]:
                await self.write(register, _packed(groups))
        await self.write(kernel["start"], 1)

    async def status(self):
        word = await self.read("status")
        return {flag for flag, bit in self.registers["status"]["flags"].items() if word >> bit & 1}

    async def wait(self, name):
        """Waits until the kernel's launch has ended. Raises DesignError if a check fails."""
        busy = True
        while busy:
            busy = await self.read(self.kernels[name]["start"])
            if "fault" in await self.status():
                raise DesignError(await self._fault())

    async def counters(self, thing):
        """The counters of an entry in `sites`, `channels` or `units`."""
        return {field: await self.read(register) for field, register in thing["counters"].items()}

    async def read_buffer(self, name):
        """The bits of each element, as an unsigned integer."""
        buffer = self.buffers[name]
        read = self._memories[buffer["port"]].read if _is_external(buffer) else self._read_bytes
        data = await read(buffer["address"], buffer["count"] * buffer["stride"])
        return [
            int.from_bytes(data[at : at + buffer["bytes"]], "little") for at in range(0, len(data), buffer["stride"])
        ]

    async def write_buffer(self, name, elements):
        buffer = self.buffers[name]
        if len(elements) > buffer["count"]:
            raise ValueError(f"buffer {name} holds {buffer['count']} elements, not {len(elements)}")
        words = ((element % (1 << buffer["type"]["bits"])).to_bytes(buffer["stride"], "little") for element in elements)
        write = self._memories[buffer["port"]].write if _is_external(buffer) else self._write_bytes
        await write(buffer["address"], b"".join(words))

    async def _fault(self):
        fault, value = self.described["faults"][await self.read("fault_check")], await self.read("fault_value")
        if fault["signed"] and value >> 63:
            value -= 1 << 64
        return f"{fault['file']}:{fault['line']}: {fault['message'].replace('{value}', str(value))}"

    async def _read_bytes(self, address, size):
        answer = await self._bus.read(address, size)
        if answer.resp != AxiResp.OKAY:
            raise DesignError(f"the read at {address:#x} was refused")
        return answer.data

    async def _write_bytes(self, address, data):
        if (await self._bus.write(address, data)).resp != AxiResp.OKAY:
            raise DesignError(f"the write at {address:#x} was refused")


def _is_external(buffer):
    return buffer.get("port", "s_axil") != "s_axil"


def _size(register):
    return 4 * -(-register["bits"] // 32)


def _packed(sizes):
    return sum(size << 32 * axis for axis, size in enumerate(sizes))
