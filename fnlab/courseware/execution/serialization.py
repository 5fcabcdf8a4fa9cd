"""JSON encoding of an answer's result. Unlike a pickle, it cannot carry code to the tests."""

from base64 import b64decode, b64encode
from typing import Any

import numpy as np
from scipy import sparse

from fnlab._numerics.plain_data import COLLECTION_TYPES, OpaqueValue

_COLLECTION_TYPES_BY_NAME = {type_.__name__: type_ for type_ in COLLECTION_TYPES}


def encode_value(value: Any) -> Any:
    """Return a JSON-serializable form of `value`, which `convert_to_plain_data` returned."""
    if type(value) is int and value.bit_length() > 64:
        return ["int", hex(value)]  # Python limits the length of decimal conversions
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, OpaqueValue):
        return ["opaque", value.type_name]
    if isinstance(value, dict):
        return ["dict", [[encode_value(key), encode_value(item)] for key, item in value.items()]]
    if isinstance(value, COLLECTION_TYPES):
        return [type(value).__name__, [encode_value(item) for item in value]]
    if sparse.issparse(value):
        matrix = value.tocoo()
        return ["sparse", matrix.shape, encode_value(matrix.data), encode_value(matrix.coords)]
    if isinstance(value, np.generic):
        return ["scalar", encode_value(np.asarray(value))]
    if value.dtype == object:
        return ["object_array", value.shape, [encode_value(item) for item in value.flat]]
    return ["array", value.shape, value.dtype.str, b64encode(value.tobytes()).decode()]


def decode_value(encoded: Any) -> Any:
    """Invert `encode_value`. `encoded` is untrusted, and may cause an exception."""
    match encoded:
        case ["int", digits]:
            return int(digits, 16)
        case ["opaque", type_name]:
            return OpaqueValue(str(type_name))
        case ["dict", pairs]:
            return {decode_value(key): decode_value(item) for key, item in pairs}
        case [str(type_name), items] if type_name in _COLLECTION_TYPES_BY_NAME:
            return _COLLECTION_TYPES_BY_NAME[type_name](map(decode_value, items))
        case ["sparse", shape, data, coordinates]:
            # The COO constructor validates the indices; the CSR constructor does not.
            entries = (decode_value(data), decode_value(coordinates))
            return sparse.coo_array(entries, shape=tuple(shape)).tocsr()
        case ["scalar", array]:
            return decode_value(array)[()]
        case ["object_array", shape, items]:
            return np.fromiter(map(decode_value, items), dtype=object).reshape(shape)
        case ["array", shape, str(dtype), content]:
            return np.frombuffer(b64decode(content), dtype).reshape(shape).copy()
    return encoded
