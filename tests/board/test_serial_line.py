"""Ports that are missing, dead, busy or noisy. Each is a pseudo-terminal of the test's own."""

import os
import select
import sys
import threading
from binascii import crc_hqx
from contextlib import closing, contextmanager

import pytest

from stallscope import StallscopeError
from stallscope.gateware.board.protocol import ACCEPTED, Command
from stallscope_sim.board import SerialLine, serial_line
from stallscope_sim.rtl.wire import Operation
from tests.board.rig import pseudo_terminal


@contextmanager
def device(answer):
    """Answers each READ with what `answer` makes of the bytes since the last."""
    done = threading.Event()

    def serve(master):
        heard = b""
        while not done.is_set():
            if select.select([master], [], [], 0.02)[0] and (heard := heard + os.read(master, 1))[-1] >= Command.READ:
                os.write(master, answer(heard))
                heard = b""

    with pseudo_terminal() as (master, port):
        thread = threading.Thread(target=serve, args=(master,))
        thread.start()
        try:
            yield port
        finally:
            done.set()
            thread.join()


def zeros(heard):
    answer = bytes(4 * (heard[-1] - Command.READ)) + bytes([ACCEPTED])
    return answer + crc_hqx(heard + answer, 0).to_bytes(2, "big")


def test_a_dead_port(call, monkeypatch):
    monkeypatch.setattr(serial_line, "ANSWER_SECONDS", 0.05)
    with pseudo_terminal() as (_, port):
        result = call("board", "--port", port)
    assert result["status"] == 2 and result["error"]["message"].startswith(f"nothing answers on {port}; load")


def test_a_missing_port_and_a_plain_file(call, tmp_path):
    assert "list_ports" in call("board", "--port", str(tmp_path / "ttyUSB9"))["error"]["message"]
    (notes := tmp_path / "notes").write_text("mine")
    assert "not a serial port" in call("board", "--port", str(notes))["error"]["message"]
    assert notes.read_text() == "mine"


def test_something_else_on_the_port():
    with device(lambda _: b"login: ") as port, pytest.raises(StallscopeError, match="is not a Stallscope bitstream"):
        SerialLine(port)


def test_a_port_in_use():
    with device(zeros) as port, closing(SerialLine(port)), pytest.raises(StallscopeError, match="it is in use"):
        SerialLine(port)


@pytest.mark.parametrize(
    ("spoil", "message"), [(lambda answer: b"\x01" + answer[1:], "damaged"), (lambda _: b"", "stopped answering")]
)
def test_a_damaged_or_missing_answer_never_passes_for_data(spoil, message):
    with device(lambda heard: spoil(zeros(heard)) if heard[-1] == Command.READ + 2 else zeros(heard)) as port:
        with closing(SerialLine(port)) as line:
            assert line.request(Operation.READ, 0, 64) == (0, bytes(256))
            line._serial.timeout = 3 if message == "damaged" else 0.05
            with pytest.raises(StallscopeError, match=message):
                line.request(Operation.READ, 0, 2)


def test_without_pyserial_one_line_says_how_to_get_it(call, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "serial", None)
    assert "pip install 'stallscope[board]'" in call("board", "--port", str(tmp_path / "tty"))["error"]["message"]
