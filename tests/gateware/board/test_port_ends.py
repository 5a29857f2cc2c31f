import numpy as np

from stallscope.gateware.board.board_map import RING_WORDS, Recording
from stallscope.gateware.board.port_ends import Player, Recorder
from stallscope.gateware.ports import StreamPort
from stallscope.gateware.register_map import Window
from stallscope.gateware.word_bus import ANSWER_CLOCKS
from tests.gateware.bench import trace


def test_a_player_offers_each_word_once_at_full_rate_from_its_second_cycle():
    player = Player(8, np.array([[7], [8], [9]], np.uint8))
    seen = trace(player, {"o.ready": [0, 1, 0, 1, 1, 1]}, ["o.valid", "o.payload", "count"])
    assert seen["o.payload"][1:5] == [7, 8, 8, 9]
    assert (seen["o.valid"], seen["count"]) == ([1, 1, 1, 1, 1, 0], [0, 0, 1, 1, 2, 3])


def test_a_recorder_takes_a_word_a_cycle_and_keeps_the_latest():
    recording = Recording(StreamPort(0, "tx", False, 16, 2), None, None, Window(0, 4 * RING_WORDS), 4)
    words, reads = RING_WORDS + 2, 4
    cycles = range(words + reads + ANSWER_CLOCKS)
    inputs = {
        "i.valid": [cycle < words for cycle in cycles],
        "i.payload": cycles,
        "bus.read": [cycle >= words for cycle in cycles],
        "bus.address": [max(cycle - words, 0) for cycle in cycles],
    }
    seen = trace(Recorder(recording, 32), inputs, ["count", "half_full", "bus.read_data"])
    assert seen["count"] == [min(cycle, words) for cycle in cycles]
    assert seen["half_full"].index(1) == RING_WORDS // 2 + 1
    assert seen["bus.read_data"][-reads:] == [RING_WORDS, RING_WORDS + 1, 2, 3]
