"""What the judge asks of a run."""

from typing import Any, NamedTuple, Protocol


class Mode(NamedTuple):
    """How values cross."""

    #: Whether changes in place show on both sides.
    shares: bool = False
    #: Whether a value keeps a type such as `np.float64` or `Counter`, as in a notebook.
    exact: bool = False
    #: Whether an object of the student's own class stays with them, even if it is a list too.
    keeps_own: bool = False
    #: Whether a number such as sympy's `sqrt(2)` stays exact.
    keeps_symbols: bool = False
    #: For the large arrays of one message. 0 stands for the most that can cross.
    most_bytes: int = 0


#: Of a message, and of its large arrays unless the solutions need more.
MAX_BYTES = 64 * 2**20
PLAIN = Mode()
USUAL = Mode(most_bytes=MAX_BYTES)
EXACT = Mode(exact=True, keeps_symbols=True)


class Request(NamedTuple):
    operation: str
    args: tuple[Any, ...]
    mode: Mode = USUAL
    starts_test: bool = False
    #: For the generators of Python and numpy.
    seed: int | None = None
    #: Replies to `input()`.
    typed: str | None = None

    @property
    def parts(self) -> tuple[Any, ...]:
        """As plain tuples, which cross fastest, and without a mode if it is the usual one."""
        return self.operation, self.args, None if self.mode == USUAL else (*self.mode,), *self[3:]


class Link(Protocol):
    """The judge's end of a conversation with a run."""

    def encode(self, message: Any) -> bytes: ...

    def decode(self, data: bytes) -> Any: ...

    def call_back(self, key: Any, args: Any, kwargs: Any) -> tuple[Any, ...]:
        """Run a function of the test's that the student's code has called."""
