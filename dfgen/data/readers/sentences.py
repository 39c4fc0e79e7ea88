"""Labelled sentences, which the classifier learns from."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException, ElementTree

from dfgen.data.readers.checks import check_length, is_unicode
from dfgen.data.readers.columns import Columns, find_table
from dfgen.data.readers.labels import EMOTIONS, Labels, emotions_if_they_fit, plain_label
from dfgen.data.readers.lines import read_lines, suffix
from dfgen.data.readers.tables import read_sheets
from dfgen.errors import InputError

_WANTED = "text (or sentence, or reply) with a label (or emotion)"


def read_sentences(path: Path, encoding: str = "utf-8", dropped: Counter[str] | None = None) -> list[tuple[str, str]]:
    """Each text with its class name, from any table or from NLPCC's XML. In a table of pairs, the text is the reply."""
    dropped = Counter() if dropped is None else dropped
    if suffix(path) == ".xml":
        rows, emotions = list(_nlpcc_rows(path, encoding, dropped)), False
    else:
        table = find_table(path, read_sheets(path, encoding), {}, _hold_sentences, _WANTED)
        text, label = table.columns.get("reply", table.columns.get("text", 0)), table.columns["label"]
        rows = [(number, cells[text].strip(), cells[label]) for number, cells in table.rows()]
        emotions = table.has_emotion_column
    labels = Labels(lambda: emotions_if_they_fit(row[1:] for row in rows) if emotions else (), limited=True)
    sentences = []
    for number, sentence, cell in rows:
        check_length(path, number, sentence)
        if not sentence:
            dropped["empty text"] += 1
        elif not is_unicode(sentence):
            dropped["half of an emoji"] += 1
        elif name := labels.clean(cell, path, number):
            sentences.append((sentence, name))
        else:
            dropped["no label"] += 1
    if not sentences:
        raise InputError(f"{path}: the file holds no labelled sentence")
    return sentences


def _hold_sentences(columns: Columns) -> bool:
    return "label" in columns and ("text" in columns or "reply" in columns)


def _nlpcc_rows(path: Path, encoding: str, dropped: Counter[str]) -> Iterator[tuple[int, str, str]]:
    """The sentences of NLPCC 2013 and 2014, in the six classes of the Emotional Conversation corpus."""
    try:
        root = ElementTree.fromstring("".join(read_lines(path, encoding)))
    except ParseError as error:
        raise InputError(f"{path}: not XML, or cut short ({error})") from None
    except DefusedXmlException:
        raise InputError(f"{path}: the XML declares entities, which are not read") from None
    for number, sentence in enumerate(root.iterfind(".//{*}sentence"), 1):
        flag = plain_label(sentence.get("emotion_tag") or sentence.get("opinionated") or "")
        emotion = plain_label(sentence.get("emotion-1-type", "")) or ""
        if flag == "n" or emotion == "none":
            emotion = "other"
        if emotion and emotion not in EMOTIONS:
            dropped[f"{emotion}, not one of the six emotions"] += 1
        else:
            yield number, "".join(sentence.itertext()).strip(), emotion
