"""Serves the protocol of `wire` from inside a simulator, as one cocotb test."""

import os
import socket
import struct
import time
from contextlib import suppress
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import RisingEdge, Timer

from stallscope_sim.rtl import wire
from stallscope_sim.rtl.wire import Operation

_WORD_BYTES = 4
_RESET_CLOCKS = 2
_MOST_CLOCKS_BETWEEN_POLLS = 64


class _Port:
    def __init__(self, dut: Any, prefix: str, *signals: str) -> None:
        self._valid, self._ready, *carriers = (dut[f"{prefix}_{name}"] for name in ("tvalid", "tready", *signals))
        self._signals = [(signal, -(-len(signal) // 8)) for signal in carriers]
        self._size = sum(size for _, size in self._signals)
        self._is_input = prefix.startswith("s_")
        self.words = bytearray()
        self.transfers = 0
        if self._is_input:
            self.offer(b"")
        else:
            self._ready.value = 1

    def offer(self, words: bytes) -> None:
        self.words[:] = words
        self._show_next()

    def on_edge(self) -> None:
        if not (self._valid.value and self._ready.value):
            return
        self.transfers += 1
        if self._is_input:
            self._show_next()
        else:
            for signal, size in self._signals:
                self.words += int(signal.value).to_bytes(size, "little")

    def _show_next(self) -> None:
        word = self.words[self.transfers * self._size : (self.transfers + 1) * self._size]
        self._valid.value = int(bool(word))
        for signal, size in self._signals:
            signal.value, word = int.from_bytes(word[:size], "little"), word[size:]


class _Bench:
    """Drives the top level's pins. Between requests, simulated time rests just after a rising edge."""

    def __init__(self, dut: Any) -> None:
        self._dut = dut
        self._half_period = int(os.environ[wire.HALF_PERIOD_VARIABLE])
        self._edge = RisingEdge(dut.clk)
        self._ports = [_Port(dut, *port.split(",")) for port in os.environ[wire.PORTS_VARIABLE].split()]

    async def reset(self) -> None:
        dut = self._dut
        for name in ("awaddr", "awprot", "awvalid", "wdata", "wvalid", "araddr", "arprot", "arvalid"):
            dut[f"s_axil_{name}"].value = 0
        dut.s_axil_wstrb.value = 0xF
        dut.s_axil_bready.value = dut.s_axil_rready.value = dut.rst.value = 1
        Clock(dut.clk, 2 * self._half_period, "ps", impl="gpi").start(start_high=False)
        for _ in range(_RESET_CLOCKS):
            await self._edge
        dut.rst.value = 0
        await self._edge

    async def perform(self, operation: Operation, target: int, operand: int, data: bytes) -> tuple[int, bytes]:
        match operation:
            case Operation.WRITE:
                return await self._write(target, [word for (word,) in struct.iter_unpack("<I", data)]), b""
            case Operation.READ:
                refused, words = await self._read(target, operand)
                return refused, struct.pack(f"<{operand}I", *words)
            case Operation.WAIT:
                return await self._wait(target, operand), b""
            case Operation.OFFER:
                self._ports[target].offer(data)
                return 0, b""
            case Operation.COUNT:
                return self._ports[target].transfers, b""
            case Operation.COLLECT:
                sent, self._ports[target].words = self._ports[target].words, bytearray()
                return 0, bytes(sent)

    async def _tick(self) -> None:
        """Afterwards the signals still read as they were at the edge."""
        await self._edge
        for port in self._ports:
            port.on_edge()

    async def _idle(self, clocks: int) -> None:
        if not self._ports:
            # With no stream to serve, Python need not wake for each edge.
            await Timer((2 * clocks - 1) * self._half_period, "ps")
            clocks = 1
        for _ in range(clocks):
            await self._tick()

    async def _write(self, address: int, words: list[int]) -> int:
        dut, count = self._dut, len(words)
        addressed = sent = answered = refused = 0
        while answered < count:
            dut.s_axil_awvalid.value = int(addressed < count)
            dut.s_axil_wvalid.value = int(sent < count)
            if addressed < count:
                dut.s_axil_awaddr.value = address + addressed * _WORD_BYTES
            if sent < count:
                dut.s_axil_wdata.value = words[sent]
            await self._tick()
            addressed += addressed < count and bool(dut.s_axil_awready.value)
            sent += sent < count and bool(dut.s_axil_wready.value)
            if dut.s_axil_bvalid.value:
                answered += 1
                refused += int(dut.s_axil_bresp.value) != 0
        return refused

    async def _read(self, address: int, count: int) -> tuple[int, list[int]]:
        dut = self._dut
        words: list[int] = []
        addressed = refused = 0
        while len(words) < count:
            dut.s_axil_arvalid.value = int(addressed < count)
            if addressed < count:
                dut.s_axil_araddr.value = address + addressed * _WORD_BYTES
            await self._tick()
            addressed += addressed < count and bool(dut.s_axil_arready.value)
            if dut.s_axil_rvalid.value:
                words.append(int(dut.s_axil_rdata.value))
                refused += int(dut.s_axil_rresp.value) != 0
        return refused, words

    async def _wait(self, address: int, mask: int) -> int:
        deadline = time.monotonic() + wire.WAIT_SECONDS
        clocks = 1
        while True:
            _, (word,) = await self._read(address, 1)
            if not word & mask or time.monotonic() > deadline:
                return word
            await self._idle(clocks)
            clocks = min(2 * clocks, _MOST_CLOCKS_BETWEEN_POLLS)


@cocotb.test()
async def serve(dut: Any) -> None:
    bench = _Bench(dut)
    await bench.reset()
    with socket.socket(fileno=int(os.environ[wire.SOCKET_VARIABLE])) as engine, suppress(EOFError, ConnectionError):
        while True:
            operation, target, operand, size = wire.REQUEST.unpack(wire.receive(engine, wire.REQUEST.size))
            result, data = await bench.perform(Operation(operation), target, operand, wire.receive(engine, size))
            engine.sendall(wire.REPLY.pack(result, len(data)) + data)
