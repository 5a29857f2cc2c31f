"""Turns the counters of one run into its percentages and rates (`figures.py`) and warnings (`notices.py`).

`stored.py` reads those figures back from JSON, and `changes.py` compares two runs.
"""
