"""A recorded run as a graph: its events, and for each the earlier ones that it has to wait for.

`events.py` numbers the events of a record. `waits.py` joins them by the figures of the schedule, and `observed.py` by
whatever else the record shows that they waited for. `paths.py` finds the longest paths.
"""
