"""All that runs or touches student code.

`confine`, `host` and `wire` are trusted, and worth auditing. `guest` shares a process with the
student's code, so nothing relies on it behaving.
"""
