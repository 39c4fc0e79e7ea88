"""Typed values, from spreadsheets, Parquet and JSON, as the text that a CSV file would hold."""

import json
import math
from typing import Any


class Nested(str):
    """An array or object, written as JSON."""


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
        case bool():
            return str(value).lower()
        case list() | dict():
            return Nested(json.dumps(value, ensure_ascii=False, default=str))
        case _:
            return str(value)
