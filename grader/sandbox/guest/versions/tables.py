"""What pandas 2 and 3 have removed or changed. `chained` deals with assignment to a column."""

import functools
from collections.abc import Callable
from typing import Any

from grader.sandbox.guest import diagnosis, own
from grader.sandbox.guest.versions.adapting import add_keyword, add_missing, rename_keyword
from grader.sandbox.wire.incidents import Cause

FILLS = {"ffill": "ffill", "pad": "ffill", "bfill": "bfill", "backfill": "bfill"}


def _adapt(pandas: Any) -> None:
    frame, series = pandas.DataFrame, pandas.Series

    def append(table: Any, other: Any, ignore_index: bool = False, **options: Any) -> Any:
        parts = other if isinstance(other, list | tuple) else [other]
        if isinstance(table, frame):
            parts = [part if isinstance(part, frame) else frame([part]) for part in parts]
        return pandas.concat([table, *parts], ignore_index=ignore_index, **options)

    for kind in frame, series:
        add_missing(kind, append=append, iteritems=kind.items, pad=kind.ffill, backfill=kind.bfill)
        add_keyword(kind, "fillna", "method", _fill)
    if hasattr(frame, "map"):
        add_missing(frame, applymap=frame.map)
    add_missing(series, ravel=lambda column: column.to_numpy())
    add_missing(
        pandas, value_counts=lambda values, **options: series(values).value_counts(**options)
    )
    add_keyword(pandas, "read_csv", "delim_whitespace", _read_spaced)
    for reader in "read_csv", "to_datetime":
        rename_keyword(pandas, reader, "infer_datetime_format", None)
    if int(pandas.__version__.partition(".")[0]) >= 3:
        series.__getitem__ = _by_position_too(series.__getitem__)
        _notice_silent_changes(pandas)


def _fill(fillna: Callable[..., Any], method: Any, table: Any, *args: Any, **options: Any) -> Any:
    if method is None:
        return fillna(table, *args, **options)
    return getattr(table, FILLS[method])(**options)


def _read_spaced(read: Callable[..., Any], is_spaced: bool, *args: Any, **options: Any) -> Any:
    return read(*args, **options, **({"sep": r"\s+"} if is_spaced else {}))


def _by_position_too(by_label: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """`counts[0]` was the first value, unless the labels were numbers."""

    @functools.wraps(by_label)
    def by_label_or_position(column: Any, key: Any) -> Any:
        try:
            return by_label(column, key)
        except KeyError:
            is_position = hasattr(key, "__index__") and getattr(key, "ndim", 0) == 0
            labels = column.index
            if not is_position or not own.is_caller() or labels.dtype.kind in "iuf":
                raise
            if "integer" in labels.inferred_type or not -len(column) <= key < len(column):
                raise
        return column.iloc[key]

    return by_label_or_position


def _notice_silent_changes(pandas: Any) -> None:
    def warn(warning: Warning, *args: Any) -> None:
        """A warning is made even if the notebook then hides it."""
        Warning.__init__(warning, *args)
        diagnosis.notice(Cause.IGNORED_ASSIGNMENT, library="pandas")

    is_equal = pandas.StringDtype.__eq__

    def compare(dtype: Any, other: Any) -> Any:
        """Text had the dtype `object`."""
        is_object = other is object or (type(other) is str and other in ("object", "O"))
        if is_object and own.is_caller():
            diagnosis.notice(Cause.OTHER_VERSION, "the dtype object for text", library="pandas")
        return is_equal(dtype, other)

    pandas.errors.ChainedAssignmentError.__init__ = warn
    pandas.StringDtype.__eq__ = compare


ADAPTERS = {"pandas": _adapt}
