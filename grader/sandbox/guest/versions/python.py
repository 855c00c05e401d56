"""What Python 3.12 and later added to the standard library."""

import math
import operator
import random
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import islice, starmap
from typing import Any

from grader.sandbox.guest.versions.adapting import add_missing


def sumprod(p: Iterable[Any], q: Iterable[Any], /) -> Any:
    products = list(starmap(operator.mul, zip(p, q, strict=True)))
    is_float = bool(products) and all(type(one) is float and math.isfinite(one) for one in products)
    return math.fsum(products) if is_float else sum(products)


def fma(x: float, y: float, z: float, /) -> float:
    if not all(map(math.isfinite, (x, y, z))):
        return x * y + z
    return float(Fraction(float(x)) * Fraction(float(y)) + Fraction(float(z)))


def batched(iterable: Iterable[Any], n: int, *, strict: bool = False) -> Iterator[tuple[Any, ...]]:
    if n < 1:
        raise ValueError("n must be at least one")
    items = iter(iterable)
    for batch in iter(lambda: tuple(islice(items, n)), ()):
        if strict and len(batch) < n:
            raise ValueError("batched(): incomplete batch")
        yield batch


def _adapt_random(module: Any) -> None:
    def binomialvariate(generator: random.Random, n: int = 1, p: float = 0.5) -> int:
        return sum(generator.random() < p for _ in range(n))

    add_missing(module.Random, binomialvariate=binomialvariate)
    add_missing(module, binomialvariate=module.random.__self__.binomialvariate)


ADAPTERS = {
    "math": lambda module: add_missing(module, sumprod=sumprod, fma=fma),
    "itertools": lambda module: add_missing(module, batched=batched),
    "random": _adapt_random,
    "typing": lambda module: add_missing(module, override=lambda method: method),
}
