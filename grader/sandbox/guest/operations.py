"""What a test can do to an object of the student's."""

import operator
import pickle
import pkgutil
import random
import sys
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from grader.sandbox.wire import matrices


class NotAFunction(Exception):
    """Unlike a TypeError, no test can be expecting this."""


def _call(
    function: Any, args: tuple[Any, ...], kwargs: dict[str, Any], wants_warnings: bool = False
) -> Any:
    if not callable(function):
        raise NotAFunction
    if wants_warnings:  # also those that the notebook has silenced, or has shown once already
        with warnings.catch_warnings(action="always"):
            return function(*args, **kwargs)
    return function(*args, **kwargs)


def _is_sparse(value: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return bool(sparse and sparse.issparse(value))


def _length(value: Any) -> Any:
    return value.shape[0] if _is_sparse(value) else len(value)


def _array(value: Any) -> np.ndarray:
    if _is_sparse(value):
        value = value.toarray()
    if getattr(value, "requires_grad", None) is True:  # which PyTorch refuses to convert
        value = value.detach()
    if type(value).__module__.startswith("pandas.") and not hasattr(value, "__array__"):
        raise TypeError("not an array")  # such as groups, which numpy would take for a list
    if matrices.has_masked_entries(value):
        return matrices.with_blanks(value)
    is_symbolic_number = getattr(value, "is_number", None) is True and value.is_real
    return np.asarray(float(value) if is_symbolic_number else value)


def _compare(comparison: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    for side in left, right:
        try:
            equals_anything = (side == object()) is True
        except Exception:
            continue
        if equals_anything:
            raise TypeError(f"a {type(side).__name__} is equal to everything")
    return comparison(left, right)


def _draws() -> tuple[Any, Any]:
    return random.getstate(), np.random.get_state()


def _draw_as(python: Any, numpy: Any) -> None:
    random.setstate(python)
    np.random.set_state(numpy)


def _read_file(name: str) -> bytes | None:
    path = Path(name)
    return path.read_bytes() if path.is_file() else None


def _write_file(name: str, content: bytes) -> None:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content)


def _usual_score(model: Any) -> str:
    """Which of scikit-learn's two usual scores the model's `score` gives, if either."""
    if "sklearn" not in sys.modules or getattr(model, "scoring", None) is not None:
        return ""
    from sklearn.base import is_classifier, is_regressor

    if not type(model).score.__module__.startswith("sklearn."):
        return ""
    if is_classifier(model):
        return "accuracy_score"
    return "r2_score" if is_regressor(model) else ""


def _is_fitted(model: Any) -> bool:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True


OPERATIONS: dict[str, Callable[..., Any]] = {
    "call": _call,
    "getattr": getattr,
    "setattr": setattr,
    "getitem": operator.getitem,
    "setitem": operator.setitem,
    "isinstance": isinstance,
    "len": _length,
    "iter": iter,
    "reversed": reversed,
    "next": next,
    "str": str,
    "float": float,
    "array": _array,
    "compare": _compare,
    "library": pkgutil.resolve_name,
    "import": lambda name, fromlist: __import__(name, fromlist=fromlist),
    "can import": lambda name: find_spec(name) is not None,
    "draws": _draws,
    "draw as": _draw_as,
    "read file": _read_file,
    "write file": _write_file,
    "pickled": pickle.dumps,
    "unpickled": pickle.loads,
    "usual score": _usual_score,
    "is fitted": _is_fitted,
}
