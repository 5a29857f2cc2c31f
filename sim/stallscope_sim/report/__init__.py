"""Presents results. Nothing here runs a design or writes a file: the commands in `cli` do that.

Text for a terminal goes through `printer.Printer`: `terminal` has the report of a run, and the `*_text` modules have
its parts and the other commands' reports. `json_text`, `sweep_files` and `trace` give the formats for programs, and
`html` the pages. `tables`, `formatting` and `flags` are shared by the terminal and the pages.
"""
