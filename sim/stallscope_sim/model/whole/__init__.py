"""The code of a whole design: its parts, which of them meet, and the order in which they run. Start at `program`."""
