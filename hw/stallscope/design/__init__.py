"""A design as immutable data, which the front ends make and the schedule reads.

Read `network` first: a `Network` holds `resources` and kernels, and a kernel is a tree of `statements` over a graph of
`values`. Front ends build those with `body.Body` and `expressions.Expressions`. `validation` checks the wiring, and
`limits` and `totals` the size. `errors` has the exception that all bad input raises.
"""
