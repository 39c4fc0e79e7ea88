"""Tables as people save them give the pairs of a clean file, or a message that names the cause."""

import csv
import gzip
import io
import json
from collections import Counter

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dfgen.data.pairs import MAX_CHARACTERS, MAX_CLASSES, Pair
from dfgen.data.readers.file import File
from dfgen.data.readers.sentences import read_sentences
from dfgen.data.readers.tables import read_rows
from dfgen.errors import InputError

HEADER = ["post", "reply", "emotion"]
ROWS = [
    ["今天下雨了", "好难过😢", "sadness"],
    ['他说"不", 然后; 走了', "第一行\n第二行", "disgust"],
    ["你好\u2028吗", "我\t很好", "happiness"],
    ["怎么样", "NA", "other"],
    ["还有呢", "null", "other"],
    ["多少", "123", "like"],
    ['"引号', "=_=真烦", "anger"],
    ["走吧", "好的", "like"],
    ["吃了吗", "吃了", "other"],
]
PAIRS = [Pair(*row) for row in ROWS]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
IDS = {"other": 0, "like": 1, "sadness": 2, "disgust": 3, "anger": 4, "happiness": 5}


def delimited(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def parquet(records):
    saved = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), saved)
    return saved.getvalue()


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def read(path, dropped=None, **settings):
    return list(File(path, **settings).pairs(Counter() if dropped is None else dropped))


CLEAN = delimited([HEADER, *ROWS])
JSON_LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
SAME = {
    "clean.csv": CLEAN,
    "数据 一.CSV": CLEAN,
    "bom.csv": "\ufeff" + CLEAN,
    "crlf in cells.csv": delimited([HEADER, *ROWS], lineterminator="\n").replace("\n", "\r\n"),
    "semicolons.csv": "sep=;\n" + delimited([HEADER, *ROWS], delimiter=";"),
    "tabs.csv": delimited([HEADER, *ROWS], delimiter="\t"),
    "blank rows.csv": delimited([[], HEADER, *ROWS[:2], [], ["", " ", ""], *ROWS[2:], []]),
    "title.csv": delimited([["Chats, exported today"], [], HEADER, *ROWS]),
    "joined.csv": delimited([HEADER, *ROWS[:3], HEADER, *ROWS[3:]]),
    "other names.csv": delimited([["", "Label", " ANSWER ", "Question"], *([7, *row[::-1]] for row in ROWS)]),
    "mixed case.csv": delimited([HEADER, *([post, reply, f" {label.title()}"] for post, reply, label in ROWS)]),
    "ids.csv": delimited([HEADER, *([post, reply, IDS[label]] for post, reply, label in ROWS)]),
    "ids and names.csv": delimited([HEADER, *ROWS[:4], *([*row[:2], float(IDS[row[2]])] for row in ROWS[4:])]),
    "spreadsheet.tsv": delimited([HEADER, *ROWS], delimiter="\t"),
    "all quoted.txt": delimited([["Title"], HEADER, *ROWS], delimiter="\t", quoting=csv.QUOTE_ALL),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "records.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "lists.json": json.dumps({name: [record[name] for record in RECORDS] for name in HEADER}),
    "pandas.json": json.dumps({name: dict(enumerate(record[name] for record in RECORDS)) for name in HEADER}),
    "lines.json": JSON_LINES,
    "lines.jsonl.gz": gzip.compress(JSON_LINES.encode()),
    "numbers.json": json.dumps(RECORDS).replace('"123"', "123"),
    "book.xlsx": workbook(notes=[["About"]], data=[["Title"], [], HEADER, *ROWS[:5], ["多少", 123, 1.0], *ROWS[6:]]),
    "table.parquet": parquet(RECORDS),
}


@pytest.mark.parametrize("name", SAME)
def test_gives_the_pairs_of_a_clean_file(save, name):
    dropped = Counter()
    assert read(save(name, SAME[name]), dropped) == PAIRS
    assert not dropped


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-16-le"])
def test_other_encodings_are_named_not_guessed(save, encoding):
    path = save("pairs.csv", CLEAN.encode(encoding))
    with pytest.raises(InputError, match=r"dataset\.encoding"):
        read(path)
    assert read(path, encoding=encoding) == PAIRS


texts = st.text(' ab好",;|\t\n\u2028', min_size=1, max_size=8).map(str.strip).filter(bool)


@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_whatever_a_spreadsheet_writes_is_read_back(tmp_path_factory, rows, delimiter):
    if delimiter == "\t":  # with both in one cell, a TSV row can also be two bare rows
        rows = [[text.replace("\t", " ") if "\n" in "".join(row) else text for text in row] for row in rows]
    path = tmp_path_factory.mktemp("table") / ("pairs.tsv" if delimiter == "\t" else "pairs.csv")
    path.write_bytes(delimited([HEADER, *([*row, "x"] for row in rows)], delimiter=delimiter).encode())
    assert read(path) == [Pair(*row, "x") for row in rows]


stray = st.sampled_from(['"hi', 'hi"', '"hi" she said', "5'11\"", "plain", 'a "b', '"', 'x""y'])


@given(st.lists(st.tuples(stray, stray), min_size=1, max_size=8))
def test_stray_quotes_in_a_bare_tsv_are_text(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("table") / "pairs.tsv"
    path.write_text("post\treply\n" + "".join(f"{post}\t{reply}\n" for post, reply in rows))
    assert read(path) == [Pair(*row) for row in rows]


def test_rows_carry_the_line_on_which_they_start(save):
    path = save("sheet.tsv", 'id\ttext\n\n1\t"two\nlines"\n2\t"stray\n3\tlast\n')
    rows = [(1, ["id", "text"]), (3, ["1", "two\nlines"]), (5, ["2", '"stray']), (6, ["3", "last"])]
    assert list(read_rows(path)) == rows
    assert list(read_rows(save("sheet.xlsx", workbook(a=[["id"], [], [2.0]])))) == [(1, ["id"]), (3, ["2"])]


def test_named_columns_win_over_usual_ones(save):
    path = save("pairs.csv", "post,甲,乙,2024,label,chat\nno,hi,hello,Calm,no,c7\n")
    found = read(path, post="甲", reply="乙", label=2024, conversation="Chat")
    assert found == [Pair("hi", "hello", "calm", "c7")]


def labels_of(save, cells, column="label", reply="好的", **settings):
    path = save("pairs.csv", delimited([["post", "reply", column], *(["hi", reply, cell] for cell in cells)]))
    return [pair.label for pair in read(path, **settings)]


def test_labels_take_one_form(save):
    cells = ["3.0", "0.250", "0,25", "", "NA", "Very  Sad", "Ｓａｄ.", "None"]
    assert labels_of(save, cells) == ["3", "0.25", "0.25", None, None, "very sad", "sad", "none"]


def test_ids_are_named_only_where_they_look_like_nlpcc_emotions(save):
    assert labels_of(save, [0, 5], "Emotion") == ["other", "happiness"]
    assert labels_of(save, [0, 5], "label") == ["0", "5"]
    assert labels_of(save, [0, 5], "emotion", reply="English") == ["0", "5"]
    assert labels_of(save, [0, 1], "emotion") == ["0", "1"]
    assert labels_of(save, [0, 5] * 600 + [6], "emotion")[:2] == ["0", "5"]
    assert labels_of(save, [0, 5], "emotion", classes=[]) == ["0", "5"]
    assert labels_of(save, [1, "calm"], classes=["Calm", "生气"]) == ["生气", "calm"]
    with pytest.raises(InputError, match="line 3: label 2, but the ids of the classes are 0 to 1"):
        labels_of(save, [1, 2], classes=["calm", "angry"])


def test_too_many_classes_stop_only_a_user_who_named_the_column(save):
    names = [f"class {number}" for number in range(MAX_CLASSES + 1)]
    assert labels_of(save, names) == names
    assert len(labels_of(save, range(200), label="label")) == 200
    with pytest.raises(InputError, match=f"line {MAX_CLASSES + 2}: .* limit of {MAX_CLASSES}"):
        labels_of(save, names, label="label")


def test_what_is_dropped_is_counted(save):
    records = [{"q": "hi", "a": " "}, {"a": "hi"}, {"q": "hi", "a": "\ud83d"}, {"q": "hi", "a": "yo", "label": "x"}]
    dropped = Counter()
    assert read(save("pairs.json", json.dumps(records)), dropped) == [Pair("hi", "yo", "x")]
    assert dropped == {"empty post or reply": 2, "half of an emoji": 1}


POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
REFUSED = {
    "empty.csv": ("", "the file is empty"),
    "blank.tsv": ("\n\n", "no rows"),
    "blank.txt": ("\n\n", "no pairs"),
    "header.csv": ("post,reply\n", "no pairs"),
    "hollow.csv": ("post,reply\nhi,\n", "no pairs; empty post or reply: 1"),
    "nothing.json": ("[]", "no pairs"),
    "wide.csv": ("post,reply\nhi,yo\nhi,well,no\n", "line 3: 3 cells, but the table has 2"),
    "narrow.tsv": ("post\treply\tlabel\nhi\tanger\n", "line 2: 2 cells, but the table has 3"),
    "unclosed.csv": ('post,reply\nhi,"yo\nhi,yo\n', "line 2: a stray quote"),
    "unknown.csv": ("foo,bar\nhi,yo\n", "'foo', 'bar'.*dataset.post"),
    "half known.tsv": ("question\tbar\nhi\tyo\n", "dataset.reply"),
    "twice.csv": ("post,reply,Reply\na,b,c\n", "more than one column is called 'reply'"),
    "long.tsv": (f"post\treply\nhi\t{'x' * (MAX_CHARACTERS + 1)}\n", "line 2: .*the limit is 20,000"),
    "longer.csv": (f"post,reply\nhi,{'x' * 200_000}\n", "line 2: .*20,000"),
    "pointer.tsv": (POINTER, "Git LFS pointer"),
    "pointer.parquet": (POINTER, "Git LFS pointer"),
    "pointer.xlsx": (POINTER, "Git LFS pointer"),
    "cut.csv.gz": (SAME["packed.csv.gz"][:-30], "cut short"),
    "cut.xlsx": (SAME["book.xlsx"][:-200], "cut short"),
    "cut.parquet": (SAME["table.parquet"][:-50], "cut short"),
    "cut.jsonl": (JSON_LINES[:-9], "line 9, .*cut short"),
    "deep.json": ("[" * 100_000, "nests too deeply"),
    "nested.json": ('[{"post": ["a", "b"], "reply": "c"}]', "item 1: .*not text"),
    "old.xls": ("anything", "save it as CSV"),
    "posts.txt": ("one\ntwo\nthree\n", "no blank line between dialogues"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refuses_with_the_file_and_the_cause(save, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(save(name, content))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"label": "mood"}, r"no column 'mood' \(dataset.label\) among 'post', 'reply', 'emotion'"),
        ({"encoding": "klingon"}, "no such encoding"),
        ({"classes": "calm"}, "a list of names"),
    ],
)
def test_refuses_wrong_settings(save, settings, cause):
    with pytest.raises(InputError, match=cause):
        read(save("pairs.csv", CLEAN), **settings)


@pytest.mark.parametrize("name", ["ids.csv", "records.json", "book.xlsx", "table.parquet"])
def test_the_sentences_of_a_pairs_table_are_its_replies(save, name):
    assert read_sentences(save(name, SAME[name])) == [(reply, label) for _, reply, label in ROWS]


def test_sentences_without_text_or_label_are_counted(save):
    dropped = Counter()
    assert read_sentences(save("s.csv", "Sentence,Label\nyes,Glad\nno,\n,sad\n"), dropped=dropped) == [("yes", "glad")]
    assert dropped == {"no label": 1, "empty text": 1}


def test_nlpcc_xml(save):
    xml = """\ufeff<?xml version="1.0" encoding="UTF-8"?><Data><weibo emotion-type="anger">
        <sentence emotion_tag="N">一</sentence>
        <sentence opinionated="N" emotion-1-type="like">二</sentence>
        <sentence emotion_tag="Y" emotion-1-type="sadness" emotion-2-type="like">三&amp;四</sentence>
        <sentence opinionated="Y" emotion-1-type="fear">五</sentence></weibo></Data>"""
    dropped = Counter()
    assert read_sentences(save("s.xml", xml), dropped=dropped) == [
        ("一", "other"),
        ("二", "other"),
        ("三&四", "sadness"),
    ]
    assert dropped == {"fear, not one of the six emotions": 1}
    with pytest.raises(InputError, match="cut short"):
        read_sentences(save("s.xml", xml[:-9]))
    with pytest.raises(InputError, match="entities"):
        read_sentences(save("s.xml", '<!DOCTYPE d [<!ENTITY a "b">]><d><sentence>&a;</sentence></d>'))
