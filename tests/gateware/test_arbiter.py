from stallscope.gateware.arbiter import RoundRobin
from tests.gateware.bench import trace


def test_each_cycle_grants_the_next_request_in_turn_and_keeps_none():
    block = RoundRobin(3)
    inputs = {"requests": [0b111, 0b111, 0, 0b111, 0b110, 0b111, 0b111], "restart": [0, 0, 0, 0, 1, 0, 0]}
    assert trace(block, inputs, ["grants"]) == {"grants": [1, 2, 0, 4, 2, 1, 2]}
