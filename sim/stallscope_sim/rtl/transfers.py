"""Converts between a port's words and its *transfers*, which hold each of its signals in whole bytes, in turn."""

import numpy as np

from stallscope.design.resources import Words
from stallscope.gateware.ports import StreamPort


def as_transfers(port: StreamPort, words: Words) -> bytes:
    in_word, in_transfer, size = _places(port)
    return _moved(words, in_word, in_transfer, size)


def as_words(port: StreamPort, transfers: bytes) -> bytes:
    in_word, in_transfer, size = _places(port)
    return _moved(np.frombuffer(transfers, np.uint8).reshape(-1, size), in_transfer, in_word, port.size)


def _places(port: StreamPort) -> tuple[list[int], list[int], int]:
    """Where each bit that has a wire lies in a word and in a transfer, and the bytes of a transfer."""
    in_word, in_transfer, size = list[int](), list[int](), 0
    for signal in port.signals:
        in_word += (bit for span in signal.spans for bit in span)
        in_transfer += range(8 * size, 8 * size + signal.type.bits)
        size += signal.size
    return in_word, in_transfer, size


def _moved(rows: Words, sources: list[int], targets: list[int], size: int) -> bytes:
    if sources == targets and size == rows.shape[1]:
        return rows.tobytes()
    bits = np.zeros((len(rows), 8 * size), np.uint8)
    bits[:, targets] = np.unpackbits(rows, axis=1, bitorder="little")[:, sources]
    return np.packbits(bits, axis=1, bitorder="little").tobytes()
