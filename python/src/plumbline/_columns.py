"""The columns of a pandas or polars frame, or of a dictionary, as the library's."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from numbers import Number
from typing import Any

import numpy as np

from . import _core


def is_frame(data: Any) -> bool:
    return isinstance(data, Mapping) or hasattr(data, "columns")


def names_of(data: Any) -> list[Any]:
    if not is_frame(data):
        raise ValueError(f"data is a {type(data).__name__}; it must be a frame or a dictionary")
    return list(data if isinstance(data, Mapping) else data.columns)


def columns_for(formula: str, data: Any, apart: Collection[str] = ()) -> list[_core.Column]:
    """`.` does not stand for those `apart`. Columns that cannot be meant only lend their names."""

    def has(word: str) -> bool:
        return bool(re.search(rf"(?<![\w.]){re.escape(word)}(?![\w.])", formula))

    columns = []
    for name in names_of(data):
        if "\\" in formula or has(str(name)) or (has(".") and name not in apart):
            columns.append(column(name, data))
        elif name not in apart:
            columns.append(_core.Column(str(name), np.full(len(data[name]), np.nan)))
    return columns


def column(name: Any, data: Any) -> _core.Column:
    if name not in names_of(data):
        raise ValueError(f"there is no column {name!r}")
    given = data[name].tolist() if np.ma.isMaskedArray(data[name]) else data[name]
    values = np.asarray(given, None if hasattr(given, "dtype") else object)
    if values.ndim != 1:
        hint = "is its name repeated?" if values.ndim else "write one value as a list"
        raise ValueError(f"column {name!r} has the shape {values.shape}; {hint}")
    is_factor = str(getattr(given, "dtype", "")) == "category"
    if not is_factor and (values.dtype.kind in "bf" or _are_small_integers(values)):
        return _core.Column(str(name), values.astype(np.float64))

    items = list(values) if values.dtype.kind in "mM" else values.tolist()
    try:
        places = {item: place for place, item in enumerate(dict.fromkeys(items))}
    except TypeError as error:
        raise ValueError(f"column {name!r} holds neither text nor numbers: {error}") from None
    codes = np.fromiter(map(places.__getitem__, items), np.intp, len(items))
    present = [item for item in places if not _is_missing(item)]
    if not is_factor and all(map(_is_exact, present)):
        numbers = [np.nan if _is_missing(item) else float(item) for item in places]
        return _core.Column(str(name), np.array(numbers, np.float64)[codes])

    odd = [item for item in present if not is_factor and not isinstance(item, str)]
    objection = odd and (
        f"column {name!r} holds {odd[0]}, which is neither text nor a number that a double holds;"
        f" convert it, or write factor({name})"
    )
    texts = ["" if _is_missing(item) else _text(item) for item in places]
    return _core.Column.of_texts(str(name), texts, codes, objection or "")


def _are_small_integers(values: Any) -> bool:
    return values.dtype.kind in "iu" and bool(np.all((values > -(2**53)) & (values < 2**53)))


def _is_exact(item: Any) -> bool:
    if isinstance(item, int):
        return abs(item) < 2**53
    return isinstance(item, Number) and not isinstance(item, complex | np.timedelta64)


def _is_missing(item: Any) -> bool:
    """None, NaN and NaT; and pandas' NA, which is not even unequal to itself."""
    same = item == item
    return item is None or not isinstance(same, bool | np.bool_) or not same


def _text(item: Any) -> str:
    """The same however the column is stored: a gap turns integers into floats, for one."""
    if isinstance(item, np.datetime64):
        return str(np.datetime_as_string(item, unit="auto"))
    is_whole = isinstance(item, bool) or (isinstance(item, float) and item.is_integer())
    return unicodedata.normalize("NFC", str(int(item) if is_whole else item))
