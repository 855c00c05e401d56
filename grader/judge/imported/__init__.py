"""Judges notebook sets, which `grader import` writes. No other set's submission passes here.

Their tests were once cells of the notebook. `places` finds where each stood, `examination` takes
the notebook there, and `plugin` runs the test inside a `fence`. Through `handles`, `caller` and
`fixtures` it then shares the notebook's variables, nearly as a cell would.
"""
