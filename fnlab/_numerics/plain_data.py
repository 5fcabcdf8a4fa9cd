"""Normalization of an answer's result to the types that can be sent between processes.

A check sees the normalized result both in the notebook and under the autograder, so it gives the
same outcome in both.
"""

import numbers
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np

COLLECTION_TYPES = (list, tuple, set, frozenset)


class OpaqueValue:
    """A placeholder for a value that is not plain data, such as a function or a generator."""

    def __init__(self, type_name: str) -> None:
        self.type_name = type_name

    def __repr__(self) -> str:
        return f"<a {self.type_name}>"


def convert_to_plain_data(value: Any) -> Any:
    """Return a copy of `value` made of scalars, built-in collections, ndarrays and CSR arrays.

    >>> convert_to_plain_data({"a": (np.uint8(3), Decimal("0.5")), "b": range(2), "c": print})
    {'a': (3, 0.5), 'b': array([0, 1]), 'c': <a builtin_function_or_method>}
    """
    if value is None or type(value) in (bool, int, float, str, OpaqueValue):
        return value
    if isinstance(value, np.generic) and value.dtype.kind in "biufcmM":
        is_builtin_equivalent = value.dtype.kind in "biu" or value.dtype == np.float64
        return value.item() if is_builtin_equivalent else value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real | Decimal):
        return float(value)
    if hasattr(value, "tocsr"):  # before Mapping, since the DOK format is a dict
        return _convert_sparse_array(value)
    if isinstance(value, Mapping):
        keys = map(convert_to_plain_data, value.keys())
        return dict(zip(keys, map(convert_to_plain_data, value.values()), strict=True))
    for collection_type in COLLECTION_TYPES:
        if isinstance(value, collection_type):
            return collection_type(map(convert_to_plain_data, value))
    return _convert_array_like(value)


def _convert_sparse_array(value: Any) -> Any:
    from scipy import sparse  # on demand, so that importing `checks` stays fast

    if value.ndim > 2:  # CSR has at most two dimensions
        return value.toarray()
    matrix = sparse.csr_array(value, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def _convert_array_like(value: Any) -> Any:
    try:
        array = np.array(value, order="C")
    except (TypeError, ValueError):
        return OpaqueValue(type(value).__name__)
    if array.dtype.kind in "biufcmMSU":
        return array[()] if np.isscalar(value) else array
    if array.ndim == 0 and array.item() is value:
        return OpaqueValue(type(value).__name__)
    items = [convert_to_plain_data(item) for item in array.ravel().tolist()]
    is_numeric = all(isinstance(item, numbers.Number) for item in items)
    if is_numeric or all(isinstance(item, str) for item in items):
        return np.array(items).reshape(array.shape)
    return np.fromiter(items, dtype=object).reshape(array.shape)
