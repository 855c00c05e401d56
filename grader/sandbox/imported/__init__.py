"""The sandbox's half of `grader.judge.imported`.

`requests` and `stand_ins` run beside the student's code, and are no more trusted than `guest`.
`mirror` and `nose` are used on both sides.
"""
