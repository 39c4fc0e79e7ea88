"""Typed values, from spreadsheets, Parquet and JSON, as the text that a CSV file would hold."""

import json
import math
from typing import Any


def cell_text(value: Any) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case float() if math.isnan(value):
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case bool() | list() | dict():
            return json.dumps(value, ensure_ascii=False, default=str)
        case _:
            return str(value)
