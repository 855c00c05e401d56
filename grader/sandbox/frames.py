"""pandas tables as plain arrays. pandas is imported only by those who meet one."""

import re
import sys
from typing import Any

import numpy as np

#: pandas' own dtypes that its name alone restores.
DTYPE = re.compile(r"str(ing)?|category|boolean|(U?Int|Float)\d+|datetime64\[\w+, [\w/+:-]+\]")


def is_table(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return bool(pandas and isinstance(value, pandas.DataFrame | pandas.Series | pandas.Index))


def take_apart(table: Any) -> tuple[Any, ...]:
    import pandas

    if isinstance(table, pandas.DataFrame):
        columns = [_values(column) for _, column in table.items()]
        return "frame", columns, table.index, table.columns
    if isinstance(table, pandas.Series):
        return "series", _values(table), table.index, table.name
    if isinstance(table, pandas.RangeIndex):
        return "index", (range(table.start, table.stop, table.step), ""), None, [table.name]
    return "index", _values(table), None, list(table.names)


def put_together(kind: str, values: Any, index: Any, names: Any) -> Any:
    import pandas

    if kind == "frame":
        frame = pandas.DataFrame({i: _column(*column) for i, column in enumerate(values)})
        return frame.reindex(range(len(index))).set_axis(index).set_axis(names, axis=1)
    if kind == "series":
        return _column(*values).set_axis(index).rename(names)
    if len(names) > 1:
        return pandas.MultiIndex.from_tuples(values[0], names=names)
    return pandas.Index(values[0] if type(values[0]) is range else _column(*values), name=names[0])


def _values(column: Any) -> tuple[np.ndarray, str]:
    if isinstance(column.dtype, np.dtype):
        return column.to_numpy(), ""
    return np.where(column.isna(), np.array(None), column.to_numpy(object)), str(column.dtype)


def _column(values: np.ndarray, dtype: str) -> Any:
    import pandas

    column = pandas.Series(values, dtype=values.dtype)
    return column.infer_objects().astype(dtype) if DTYPE.fullmatch(dtype) else column
