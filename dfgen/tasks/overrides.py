"""Quoting for Hydra's override grammar, so that paths and labels are taken as typed."""

import re
from pathlib import Path

from hydra.core.override_parser.types import Quote, QuotedString

_OVERRIDE = re.compile(r"([+~]*[\w.@/]+)=(.+)", re.DOTALL)
_PATH_KEY = re.compile(r".*(path|dir|judge|scorer|vectors|runs|sheets|encoder)")
_TEXT_KEY = re.compile(r"\+*(s|dataset\..*|analyze\..*)")
_HYDRA_SYNTAX = re.compile(r"""null|true|false|-?[\d.]+|'.*'|".*"|\[.*\]|\{.*\}|(range|choice)\(.*\)""")
_NEEDS_QUOTES = re.compile(r"[^\x00-\x7f]")


def quote(arguments: list[str]) -> list[str]:
    sweeping = bool({"-m", "--multirun"} & set(arguments))
    return [_quote_override(argument, sweeping) for argument in arguments]


def _quote_override(argument: str, sweeping: bool) -> str:
    if not (match := _OVERRIDE.fullmatch(argument)):
        return argument
    key, value = match.groups()
    is_path = _PATH_KEY.fullmatch(key) and not key.startswith("hydra.")
    if not (is_path or _TEXT_KEY.fullmatch(key) or _NEEDS_QUOTES.search(value)):
        return argument
    if is_path and value.isdigit():
        return f"{key}={_literal(value)}"
    if value.startswith("[") and value.endswith("]") and not {"'", '"'} & set(value):
        return f"{key}=[{_quote_items(value[1:-1])}]"
    if _HYDRA_SYNTAX.fullmatch(value):
        return argument
    if sweeping and not (is_path and Path(value).expanduser().exists()):
        return f"{key}={_quote_items(value)}"
    return f"{key}={_literal(value)}"


def _quote_items(items: str) -> str:
    stripped = (item.strip() for item in items.split(","))
    return ",".join(item if _HYDRA_SYNTAX.fullmatch(item) else _literal(item) for item in stripped if item)


def _literal(text: str) -> str:
    uninterpolated = re.sub(r"(\\*)\$\{", lambda match: match[1] * 2 + r"\${", text)
    return QuotedString(uninterpolated, Quote.single).with_quotes()
