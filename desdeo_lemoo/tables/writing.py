"""Write tables that a spreadsheet opens safely."""

from typing import Any

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_csv(table: pd.DataFrame) -> bytes:
    """With a byte-order mark for Excel, and an apostrophe before text that it would run as a formula."""

    def as_text(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell

    safe = table.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(as_text))
    return safe.rename(columns=as_text).to_csv(index=False).encode("utf-8-sig")
