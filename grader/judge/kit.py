"""Tools for writing an assignment's tests."""


class Wrong(AssertionError):
    """A failed check: what the student is told and, if it helps, what was wanted instead."""

    def __init__(self, message: str, wanted: str = "") -> None:
        super().__init__(message)
        self.wanted = wanted
