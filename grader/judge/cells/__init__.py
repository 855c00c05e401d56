"""Tests that stand in the notebook. Each runs in the judge, nearly as if it were a cell.

`collection` makes pytest's tests of them. `scopes` tells whose each of their names is, `namespace`
and `variables` look the names up, and `libraries`, `files` and `patching` lead what a test does to
the side on which it matters. `given` fetches the author's version of what the given cells make.
"""
