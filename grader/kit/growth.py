"""How the student's CPU time grows."""

import math
from collections.abc import Callable
from statistics import median_low
from typing import Protocol

from grader.kit.wrong import TooSlow


class Sandbox(Protocol):
    """What timing needs of the `sandbox` fixture."""

    @property
    def cpu_seconds(self) -> float: ...

    def flag(self, reason: str) -> None: ...


SMALLEST, LARGE = 4, 1024
# Seconds. Not even numpy takes a step this quickly, so code that beats m³ of them is not cubic.
# That also ends the search while an m × m matrix is still small.
FASTEST_STEP = 2e-11
# CPU seconds of one call: enough to see that code is quadratic, and enough to say that it is not.
MEASURABLE, CONCLUSIVE = 0.01, 0.2
# Exponents. Between the last two, a person decides.
CLEARLY_QUADRATIC, QUADRATIC, CUBIC = 2.2, 2.3, 2.7
MAX_REPEATS = 8


def check_quadratic(sandbox: Sandbox, call: Callable[[int], object], hint: str = "") -> None:
    """Check that the student's CPU time grows no faster than m², however slow or fast it is.

    `call(m)` calls the student's function once, on a fresh input of size m ≥ 4, and checks the
    answer. How far m gets depends on the machine, so make every size catch the same mistakes.
    """
    exponent = _excess_exponent(_Stopwatch(sandbox, call))
    if exponent > CUBIC:
        message = "Doubling m makes your function about 8 times slower or worse; O(m²) allows 4."
        raise TooSlow(f"{message} {hint}".strip())
    if exponent > QUADRATIC:
        sandbox.flag("The running time seems to grow faster than m², but more slowly than m³.")


class _Stopwatch:
    """The best time so far at each size: a busy machine only ever makes a call slower."""

    def __init__(self, sandbox: Sandbox, call: Callable[[int], object]) -> None:
        self.sandbox, self.call = sandbox, call
        self.best: dict[int, float] = {}

    def time(self, *sizes: int) -> None:
        for m in sizes:
            self.call(m)
            self.best[m] = min(self.best.get(m, math.inf), self.sandbox.cpu_seconds)

    @property
    def overhead(self) -> float:
        """What a call costs at any size, such as a print or a plot."""
        return self.best[SMALLEST]

    def work(self, m: int) -> float:
        return max(self.best[m] - self.overhead, 1e-6)

    def exponent(self, small: int, large: int) -> float:
        return math.log(self.work(large) / self.work(small), large / small)


def _excess_exponent(watch: _Stopwatch) -> float:
    """The k in time ≈ m^k, or 2 as soon as it is plain that the code passes."""
    watch.time(SMALLEST, SMALLEST, 2 * SMALLEST)  # the first call also pays for imports
    m = 4 * SMALLEST
    while True:
        watch.time(m)
        measurable = min(max(MEASURABLE, 10 * watch.overhead), 0.5)
        conclusive = max(CONCLUSIVE, 2 * measurable)
        if watch.work(m) >= conclusive:
            watch.time(m)  # or was that a hiccup?
        if m >= LARGE and watch.work(m) < FASTEST_STEP * m**3:
            return 2
        if watch.work(m) >= conclusive:
            return _careful_exponent(watch, m)
        if watch.work(m) >= measurable:
            # Only a slow call at a smaller size could flatter the code, so only those repeat.
            watch.time(m // 2, m // 4, m // 4, SMALLEST)
            if max(watch.exponent(m // 2, m), watch.exponent(m // 4, m)) < CLEARLY_QUADRATIC:
                return 2
        # Double, unless cubic code would then take far longer than we need.
        m = int(m * min(2, (2 * conclusive / watch.work(m)) ** (1 / 3)))


def _careful_exponent(watch: _Stopwatch, top: int) -> float:
    """The median over the last three doublings, as a matrix may outgrow the cache in one."""
    sizes = [m for m in (top, top // 2, top // 4) if m // 2 > SMALLEST]
    for repeat in range(MAX_REPEATS):
        watch.time(*(m // 2 for m in sizes), SMALLEST)
        clear = [m for m in sizes if watch.work(m // 2) > watch.overhead] or [top]
        exponent = median_low(watch.exponent(m // 2, m) for m in clear)
        if repeat and not QUADRATIC < exponent <= CUBIC:
            break
        watch.time(top)
    return exponent
