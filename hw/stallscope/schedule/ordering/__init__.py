"""Pass 3: the order that a step's actions must keep, as the gaps and dependences of an `Ordering`.

Start at `dependences.py` for those types, and then `order.py`, which calls one module for each kind of action.
"""
