"""What the model's code is written with. Start at `code`.

A method that takes or returns a `Number` runs once, while the code is generated, and emits instructions. One that takes
a `State` runs in Python during a run.
"""
