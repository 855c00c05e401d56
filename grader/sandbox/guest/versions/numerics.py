"""What numpy, SciPy and matplotlib have removed."""

from typing import Any

import numpy as np

from grader.sandbox.guest import own
from grader.sandbox.guest.versions.adapting import add_missing

RETIRED_FROM_NUMPY: dict[str, Any] = {
    **dict.fromkeys(["NaN", "NAN"], np.nan),
    **dict.fromkeys(["Inf", "Infinity", "infty", "PINF"], np.inf),
    **{kind.__name__: kind for kind in (int, float, complex, str, object)},
    "NINF": -np.inf,
    "alltrue": np.all,
    "asfarray": lambda a, dtype=float: np.asarray(a, dtype),
    "bool8": np.bool_,
    "complex_": np.complex128,
    "cumproduct": np.cumprod,
    "float_": np.float64,
    "in1d": lambda a, *args, **options: np.isin(np.ravel(a), *args, **options),
    "mat": np.asmatrix,
    "product": np.prod,
    "round_": np.round,
    "row_stack": np.vstack,
    "sometrue": np.any,
    "string_": np.bytes_,
    "trapz": np.trapezoid,
    "unicode_": np.str_,
}


def _adapt_numpy(numpy: Any) -> None:
    """Only for the student's code, as libraries look for these names to tell the version."""
    look_up = numpy.__getattr__

    def also_retired(name: str) -> Any:
        if name in RETIRED_FROM_NUMPY and own.is_caller():
            return RETIRED_FROM_NUMPY[name]
        return look_up(name)

    numpy.__getattr__ = also_retired


def _adapt_integrate(integrate: Any) -> None:
    add_missing(
        integrate,
        cumtrapz=integrate.cumulative_trapezoid,
        simps=lambda y, x=None, **options: integrate.simpson(y, x=x, **options),
        trapz=integrate.trapezoid,
    )


def _adapt_stats(stats: Any) -> None:
    def binom_test(x: int, n: int, p: float = 0.5, alternative: str = "two-sided") -> Any:
        return stats.binomtest(x, n, p, alternative).pvalue

    add_missing(stats, binom_test=binom_test)


def _adapt_pyplot(pyplot: Any) -> None:
    add_missing(pyplot.cm, get_cmap=pyplot.get_cmap)
    styles = pyplot.style.library
    styles |= {name.replace("-v0_8", ""): style for name, style in styles.items()}


ADAPTERS = {
    "numpy": _adapt_numpy,
    "scipy.integrate": _adapt_integrate,
    "scipy.stats": _adapt_stats,
    "matplotlib.pyplot": _adapt_pyplot,
}
