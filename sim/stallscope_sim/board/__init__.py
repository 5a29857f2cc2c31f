"""The engine that reads and drives a bitstream on a board, through its UART.

Start with `engine`. `serial_line` carries its register accesses, and `launches` works out what a bitstream starts by
itself.
"""

from stallscope_sim.board.engine import BoardEngine
from stallscope_sim.board.launches import first_launches
from stallscope_sim.board.serial_line import SerialLine

__all__ = ["BoardEngine", "SerialLine", "first_launches"]
