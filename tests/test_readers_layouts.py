"""Dialogues, folders, and the layouts in which corpora are published."""

import gzip
import json
import os
import subprocess
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
import yaml
from hydra.utils import get_class

from dfgen.data.pairs import Pair
from dfgen.data.readers.chitchat import ChitChat, has_contact
from dfgen.data.readers.file import File
from dfgen.errors import InputError

ROOT = Path(__file__).parents[1]


@pytest.fixture
def folder(tmp_path):
    def folder(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return tmp_path

    return folder


def preset(name, **settings):
    config = yaml.safe_load((ROOT / "conf" / "dataset" / f"{name}.yaml").read_text(encoding="utf-8"))
    return get_class(config.pop("_target_"))(**config | settings)


def read(path, dataset="file", **settings):
    dropped = Counter()
    return list(preset(dataset, path=str(path), **settings).pairs(dropped)), dropped


@pytest.mark.parametrize("name", ["file", "ec", "stc", "dailydialog"])
def test_a_preset_asks_for_its_path(name, tmp_path):
    with pytest.raises(InputError, match=r"needs dataset\.path"):
        preset(name)
    with pytest.raises(InputError, match="no such file"):
        preset(name, path=tmp_path / "nowhere")
    with pytest.raises(InputError, match=tmp_path.name):
        preset(name, path=tmp_path)


def test_a_folder_of_splits(folder, monkeypatch):
    table = "post,reply\nhi,{}\n".format
    names = {
        "test.csv": 4,
        "my_validation.csv": 3,
        "train-2.csv": 2,
        "train-1.csv": 1,
        "._test.csv": 0,
        "README.txt": 0,
    }
    monkeypatch.setenv("HOME", str(folder({f"语料 一/{name}": table(reply) for name, reply in names.items()})))
    pairs, _ = read("~/语料 一")
    assert [(pair.reply, pair.split) for pair in pairs] == [("1", "train"), ("2", "train"), ("3", "dev"), ("4", "test")]
    assert [path.name for path in File("~/语料 一").files()] == list(names)[3::-1]


@pytest.mark.parametrize(
    ("names", "cause"), [(["train.csv", "train.tsv"], "more than one train file"), (["a.csv", "dev.csv"], "no train")]
)
def test_an_unclear_folder_is_refused(folder, names, cause):
    with pytest.raises(InputError, match=cause):
        File(folder(dict.fromkeys(names, "post,reply\nhi,yo\n")))


@pytest.mark.parametrize("dataset", ["file", "ec"])
@pytest.mark.parametrize(
    ("items", "conversation"),
    [
        ([[["下雨 了", 0], ["真 讨厌", "3"]], [["下雨 了", 0], ["不错", 1]]], None),
        ([[["下雨 了", 0, 2], ["真 讨厌", 3, 0]], [["下雨 了", 0, 2], ["不错", 1, 5]]], None),
        ([[["下雨 了", 0, 2], [["真 讨厌", 3, 0], ["不错", 1, 5]]]], "1"),
    ],
    ids=["nlpcc", "eacm", "ecm"],
)
def test_ec(folder, dataset, items, conversation):
    pairs, _ = read(folder({"ec.json": items}) / "ec.json", dataset)
    assert pairs == [Pair("下雨 了", "真 讨厌", "disgust", conversation), Pair("下雨 了", "不错", "like", conversation)]


@pytest.mark.parametrize(("reply", "cause"), [(["好", 6], "label 6"), ("好", "expected")])
def test_a_bad_ec_item_is_named(folder, reply, cause):
    with pytest.raises(InputError, match=f"item 2: {cause}"):
        read(folder({"ec.json": [[["你好", 0], ["好", 0]], [["你好", 0], reply]]}))


@pytest.mark.parametrize("dataset", ["file", "stc"])
def test_stc(folder, dataset):
    path = folder(
        {"stc_train_post": "下雨 了\n\n你好\u2028朋友\n", "stc_train_response": "真 讨厌\r\n孤单\r\n2 3\r\n\r\n"}
    )
    expected = [Pair("下雨 了", "真 讨厌"), Pair("你好\u2028朋友", "2 3")], {"empty post or reply": 1}
    assert read(path, dataset) == read(path / "stc_train_post", dataset) == expected


def test_ntcir_stc(folder):
    path = folder(
        {"repos-id-post": "post-1\t下雨了\npost-1\t下雨了\n", "repos-id-cmnt": "cmnt-1\t讨厌\ncmnt-2\t不错\n"}
    )
    assert read(path, "stc")[0] == [Pair("下雨了", "讨厌", None, "post-1"), Pair("下雨了", "不错", None, "post-1")]


def test_line_aligned_splits(folder):
    path = folder({"train.src": "a\n", "train.tgt": "b\n", "valid.src": "c\n", "valid.tgt": "d\n"})
    assert read(path)[0] == [Pair("a", "b", split="train"), Pair("c", "d", split="dev")]


def test_unequal_line_counts_are_refused(folder):
    with pytest.raises(InputError, match=r"has 3 lines, but replies\.txt has 2"):
        read(folder({"posts.txt": "a\nb\nc\n", "replies.txt": "a\nb\n"}))


@pytest.mark.parametrize("dataset", ["file", "dailydialog"])
def test_dailydialog(folder, dataset):
    texts = "Hi . __eou__ Boo ! __eou__ Eek ! __eou__\nA __eou__ B\nC __eou__ D\n"
    path = folder({"dialogues_text.txt": texts, "dialogues_emotion.txt": "0 4 3 \n0\n1 0\n"})
    pairs, dropped = read(path, dataset)
    assert pairs == [
        Pair("Hi .", "Boo !", "happiness", "1"),
        Pair("Boo !", "Eek !", "fear", "1"),
        Pair("C", "D", "none", "3"),
    ]
    assert dropped == {"lines with unequal numbers of turns and labels": 1}
    assert len(preset(dataset, path=path).files()) == 2
    with pytest.raises(InputError, match=r"has 3 lines, but dialogues_emotion\.txt has 1"):
        read(folder({"dialogues_emotion.txt": "0 4 3\n"}), dataset)


def test_dailydialog_keeps_its_published_splits(folder):
    for split in ("train", "validation", "test"):
        path = folder(
            {f"{split}/dialogues_{split}.txt": "A __eou__ B", f"{split}/dialogues_emotion_{split}.txt": "0 1"}
        )
    assert [pair.split for pair in read(path, "dailydialog")[0]] == ["train", "dev", "test"]


DIALOGUES = [["你 好 吗", "用 V I P 吧", "2 3 3 3"], ["走 吧", "好 的"]]
TURNS = [Pair("你好吗", "用VIP吧", None, "1"), Pair("用VIP吧", "2333", None, "1"), Pair("走吧", "好的", None, "2")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("lccc.jsonl", "\n".join(map(json.dumps, DIALOGUES))),
        ("lccc.json", DIALOGUES),
        ("dialogues.txt", "\n \n\n".join(map("\n".join, DIALOGUES))),
        ("records.json", [{"dialog": turns} for turns in DIALOGUES]),
    ],
)
def test_dialogues_cut_into_characters(folder, name, content):
    assert read(folder({name: content}) / name) == (TURNS, {})


def test_one_json_file_of_splits(folder):
    pairs, _ = read(folder({"lccc.json": {"valid": DIALOGUES[1:], "train": DIALOGUES[:1]}}), "lccc")
    assert [(pair.split, pair.conversation) for pair in pairs] == [("dev", "dev 1"), *[("train", "train 1")] * 2]


def test_pairs_without_a_header(folder):
    assert read(folder({"pairs.txt": "你 好\t2 3 3\n走 吧\t好 的\n"}))[0] == [Pair("你好", "233"), Pair("走吧", "好的")]


def test_words_keep_their_spaces(folder):
    pairs, _ = read(folder({"pairs.txt": "今天 下雨\t是 的\n喜欢 New York\t1 2\n"}))
    assert pairs == [Pair("今天 下雨", "是 的"), Pair("喜欢 New York", "1 2")]


CHAT = [("system", "Be kind"), ("user", "Hi"), ("assistant", "Hello"), ("user", "Bye"), ("assistant", "See you")]
MESSAGES = [{"role": role, "content": text} for role, text in CHAT]


@pytest.mark.parametrize(
    "record",
    [
        {"messages": MESSAGES},
        MESSAGES,
        {"id": 1, "conversations": [{"from": role.replace("assistant", "gpt"), "value": text} for role, text in CHAT]},
        {"messages": [{"role": role, "content": [{"type": "text", "text": text}]} for role, text in CHAT]},
    ],
)
def test_chat_logs(folder, record):
    pairs, dropped = read(folder({"chats.jsonl": record}))
    assert pairs == [Pair("Hi", "Hello", None, "1"), Pair("Bye", "See you", None, "1")]
    assert dropped == {"lines from the system or a tool": 1, "reply not by the assistant": 1}


def test_chat_logs_in_parquet(tmp_path):
    pyarrow.parquet.write_table(pyarrow.table({"messages": [MESSAGES]}), tmp_path / "chats.parquet")
    assert [pair.reply for pair in read(tmp_path)[0]] == ["Hello", "See you"]


def test_an_utterance_a_row(folder):
    table = """Dialogue_ID,Speaker,Utterance,Emotion
        7,Ann,Hi,joy
        ,Ann,Still there?,fear
        8,Cy,Morning,joy
        7,Bob,Yes,calm
        8,Di,Go away,anger
        9,Ed,Anyone?,fear"""
    pairs, dropped = read(folder({"log.csv": table}))
    assert pairs == [Pair("Still there?", "Yes", "calm", "7"), Pair("Morning", "Go away", "anger", "8")]
    assert dropped == {"lines followed by the same speaker": 1, "lines alone in their dialogue": 1}


def test_a_turn_column_orders_the_utterances(folder):
    path = folder({"log.csv": "room,turn,who,said\n1,10,Ann,c\n1,1,Ann,a\n1,2,Bob,b\n"})
    pairs, _ = read(path, conversation="room", speaker="who", text="said")
    assert pairs == [Pair("a", "b", None, "1"), Pair("b", "c", None, "1")]


def test_chitchat_pairs_the_messages_where_turns_meet(folder):
    turns = [["Hi", "Busy?"], ["No", "You?"], ["Call 801-555-0199"]]
    corpus, dropped = ChitChat(), Counter()
    corpus.path = folder({"c.json": {"id": {"messages": [[{"text": t} for t in turn] for turn in turns]}}}) / "c.json"
    assert list(corpus.pairs(dropped)) == [Pair("Busy?", "No", None, "id")]
    assert dropped == {"e-mail address or phone number": 1}


def test_contact_details():
    assert all(map(has_contact, ["ann@example.org", "(801) 555-0199", "8015550199", "555-0199", "+44 20 7946 0000"]))
    assert not any(map(has_contact, ["I am @ school", "from 2014-2016", "3.1415926535", "100 200 300"]))


def test_chitchat_is_installed():
    pairs = list(preset("chitchat").pairs(Counter()))
    assert len(pairs) > 130_000
    assert len({pair.conversation for pair in pairs}) > 4_000


class StandInHub(BaseHTTPRequestHandler):
    content = gzip.compress(json.dumps(DIALOGUES[1]).encode())

    def do_HEAD(self):
        self.server.asked.append(self.path)
        self.send_response(200 if self.path.startswith("/datasets/silver/lccc/resolve/main/lccc_base_") else 404)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", '"1"')
        self.send_header("Content-Length", str(len(self.content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with HTTPServer(("127.0.0.1", 0), StandInHub) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_lccc_is_fetched_once_with_its_terms(hub, tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGING"))} | {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(tmp_path),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "no_proxy": "127.0.0.1",
    }

    def fetch(repository="silver/lccc"):
        script = (
            "from collections import Counter; from dfgen.data.readers.lccc import Lccc;"
            f"print(*(pair.split for pair in Lccc(repository={repository!r}).pairs(Counter())))"
        )
        return subprocess.run([sys.executable, "-c", script], env=environment, cwd=ROOT, capture_output=True, text=True)

    first = fetch()
    assert first.stdout == "train dev test\n", first.stderr
    assert "restrict the data to research" in first.stderr
    hub.asked.clear()
    second = fetch()
    assert (second.stdout, second.stderr, hub.asked) == (first.stdout, "", [])
    assert "InputError: could not fetch nobody/nothing" in fetch("nobody/nothing").stderr
