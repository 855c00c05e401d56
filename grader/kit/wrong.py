"""How a test says that a check failed."""


class Wrong(AssertionError):
    """A failed check: what the student is told and, if it helps, what was wanted instead."""

    def __init__(self, message: str, wanted: str = "") -> None:
        super().__init__(message)
        self.wanted = wanted


class TooSlow(Wrong):
    """A verdict on many calls together, so the report shows none of them."""
