"""Array types. Those in a dataclass go to and from JSON through pydantic."""

from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import GetPydanticSchema
from pydantic_core import core_schema


def _to_json(array: NDArray[Any]) -> list[Any]:
    # JSON has no NaN. NumPy reads null back as one.
    return np.where(np.isfinite(array), array.astype(object), np.array(None)).tolist()


def _stored_as(dtype: type) -> Any:
    schema = core_schema.no_info_after_validator_function(
        lambda values: np.array(values, dtype=dtype),
        core_schema.list_schema(),
        serialization=core_schema.plain_serializer_function_ser_schema(_to_json),
    )
    return Annotated[np.ndarray, GetPydanticSchema(lambda *_: schema)]


if TYPE_CHECKING:
    Floats: TypeAlias = NDArray[Any]
    Mask: TypeAlias = NDArray[Any]
    Rows: TypeAlias = NDArray[Any]
else:
    Floats = _stored_as(float)
    Mask = _stored_as(bool)
    Rows = _stored_as(int)  # positions in the archive

NO_ROWS: Rows = np.empty(0, dtype=int)


def packed(view: Floats) -> Floats:
    """A copy without gaps, for taking the exponential or logarithm of a column.

    With AVX-512, NumPy 1 picks one of two routines by where a view with gaps lies in memory. They differ in the last
    bit, which is enough to send a replayed step down another path.
    """
    return np.array(view, order="C")


def first_of_each(keys: NDArray[Any]) -> Rows:
    """The position at which each key, or each row of keys, first occurs; in their order."""
    return np.sort(np.unique(keys, axis=0 if keys.ndim > 1 else None, return_index=True)[1])


def distinct(rows: Rows) -> Rows:
    """The rows without repeats, in their first order."""
    return rows[first_of_each(rows)]


def robust_spread(results: Floats) -> Floats:
    """From each column's least to its median. Equal values count once, so that a common penalty does not set it."""
    return np.array([values[len(values) // 2] - values[0] for values in map(np.unique, results.T)])
