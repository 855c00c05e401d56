"""pandas tables as plain arrays. pandas is imported only by those who meet one."""

import re
import sys
from datetime import datetime, timedelta
from typing import Any

import numpy as np

MOST_LEVELS = 100
ENDS = {int, float, datetime, timedelta}
#: pandas' own dtypes that its name alone restores.
DTYPE = re.compile(r"str(ing)?|category|boolean|(U?Int|Float)\d+|datetime64\[\w+, [\w/+:-]+\]")


def is_table(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return bool(pandas and isinstance(value, pandas.DataFrame | pandas.Series | pandas.Index))


def take_apart(table: Any) -> tuple[Any, ...] | None:
    """None for what is not pandas' data."""
    if not (pandas := sys.modules.get("pandas")):
        return None
    if isinstance(table, pandas.Interval):  # as `cut` makes
        return "interval", table.left, table.right, table.closed
    if isinstance(table, pandas.DataFrame):
        columns = [_values(column) for _, column in table.items()]
        return "frame", columns, table.index, table.columns
    if isinstance(table, pandas.Series):
        return "series", _values(table), table.index, table.name
    if isinstance(table, pandas.RangeIndex):
        return "index", range(table.start, table.stop, table.step), None, [table.name]
    return ("index", _values(table), None, list(table.names)) if is_table(table) else None


def put_together(*parts: Any) -> Any:
    """pandas would pad or expand parts that do not fit together, so these are refused."""
    import pandas

    match parts:
        case "frame", list(values), pandas.Index() as index, pandas.Index() as names:
            rows = pandas.RangeIndex(len(index))
            columns = {i: _column(column).set_axis(rows) for i, column in enumerate(values)}
            return pandas.DataFrame(columns, rows).set_axis(index).set_axis(names, axis=1)
        case "interval", left, right, str(closed) if {type(left), type(right)} <= ENDS:
            return pandas.Interval(*pandas.Index([left, right]), closed)
        case "series", values, pandas.Index() as index, name:
            return pandas.Series(_column(values).set_axis(index), name=name)
        case "index", range() as numbers, None, [name]:
            return pandas.Index(numbers, name=name)
        case "index", values, None, [name]:
            return pandas.Index(_column(values), name=name)
        case "index", values, None, list(names) if len(names) <= MOST_LEVELS:
            rows = _column(values).tolist()
            if all(type(row) is tuple and len(row) == len(names) for row in rows):
                return pandas.MultiIndex.from_tuples(rows, names=names)
    raise ValueError("not a table")


def _values(column: Any) -> tuple[np.ndarray, str]:
    if isinstance(column.dtype, np.dtype):
        return column.to_numpy(), ""
    return np.where(column.isna(), np.array(None), column.to_numpy(object)), str(column.dtype)


def _column(parts: Any) -> Any:
    import pandas

    match parts:
        case tuple((np.ndarray(ndim=1) as values, str(dtype))):
            column = pandas.Series(values, dtype=values.dtype)
            return column.infer_objects().astype(dtype) if DTYPE.fullmatch(dtype) else column
    raise ValueError("not a column")
