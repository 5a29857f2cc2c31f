"""The tools with which the model's code is generated, and the layout of the memory that it works on. Start at `code`.

A method that takes or returns a `Number` runs once, while the code is generated, and emits instructions. One that takes
a `State` runs in Python during a run.
"""
