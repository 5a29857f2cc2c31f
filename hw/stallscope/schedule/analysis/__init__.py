"""Pass 1: facts about a compute unit's body, which the later passes look up.

Start at `nest.py`, which assigns the code to pipelines. `aliasing.py` tells whether two memory accesses can touch the
same element. It builds on `indices.py` (an index as a `Sum` of terms) and `integers.py` (the range and alignment of a
term).
"""
