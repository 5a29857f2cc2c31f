"""What surrounds a design on a board: a UART to its registers, its start at power-up, its ports' data and two LEDs.

Start with `top`. `protocol` and `board_map` are what the host's side, `stallscope_sim.board`, shares with it.
"""
