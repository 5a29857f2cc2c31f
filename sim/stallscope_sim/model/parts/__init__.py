"""The blocks of the gateware as emitters of code. Start at `pipelines`.

A part reserves its cells when it is made. Its methods then emit its share of a cycle, which has three phases: units
`offer` accesses, the channels, banks and dispatchers between them `exchange`, and units `commit` what completed.
After a cycle in which nothing moved, parts `report_timers`, and `skip` the cycles until the first of those ends.

Steps, stations, stretches, sites and interlocks are the schedule's, and docs/timing.md defines them.
"""
