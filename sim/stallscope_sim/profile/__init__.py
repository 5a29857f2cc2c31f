"""Turns the counters of one run into its percentages and rates (`figures.py`) and warnings (`notices.py`)."""
