import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
import torch
from toy import command

import dfgen
from dfgen import InputError
from dfgen.decoding.steering import Steering
from dfgen.files import read_json

POSTS = ["my cat", "", "look a dog", "今天下雨了 🙂", "old owl there"]


@pytest.fixture
def copy(discrete_model, tmp_path):
    return Path(shutil.copytree(discrete_model, tmp_path / "我的 model,v=1 (new)"))


def test_a_moved_folder_gives_the_same_replies_in_a_new_process(discrete_model, copy, tmp_path):
    stdin = "\ufeff" + "\r\n".join(POSTS).replace("dog\r\n", "dog\r")
    done = command("task=generate", f"model_dir={copy}", "s=sad", cwd=tmp_path, stdin=stdin.encode())
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == dfgen.load(discrete_model).reply(POSTS, s="sad")
    assert done.stdout.startswith("Miss the cat")
    assert list(tmp_path.iterdir()) == [copy]


def test_generate_answers_the_lines_before_a_bad_one(discrete_model, tmp_path):
    done = command("task=generate", f"model_dir={discrete_model}", cwd=tmp_path, stdin=b"cat\n\xff\xfe\ndog\n")
    assert (done.returncode, len(done.stdout.splitlines())) == (2, 1)
    assert "stdin, line 2" in done.stderr


def test_a_folder_holds_no_pickle(discrete_model):
    assert {file.suffix for file in discrete_model.iterdir()} == {".json", ".jsonl", ".safetensors"}


def test_threads_get_the_replies_that_one_caller_gets(continuous_model):
    bot, jobs = dfgen.load(continuous_model), [(post, s) for post in POSTS for s in (0, 0.6, 1)] * 2
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda job: bot.reply(*job), jobs)) == [bot.reply(*job) for job in jobs]
    assert bot.reply([]) == []


def test_many_batches_are_searched_in_two_lanes_and_keep_their_order(continuous_model, monkeypatch, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)
    bot, cores, best = dfgen.load(continuous_model, device="cpu"), set(), Steering.best
    expected = bot.reply(POSTS)
    monkeypatch.setattr(Steering, "best", lambda *arguments: cores.add(torch.get_num_threads()) or best(*arguments))
    assert bot.reply(POSTS * 3, batch_size=2) == expected * 3
    assert cores == {1}
    with ThreadPoolExecutor() as later:
        assert later.submit(torch.get_num_threads).result() == torch.get_num_threads() == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"posts": "x" * 20_001}, "limit is 20,000"),
        ({"posts": [None]}, "is text"),
        ({"posts": "x", "beams": 2}, "beams"),
    ],
)
def test_bad_calls_are_refused(continuous_model, arguments, message):
    with pytest.raises(InputError, match=message):
        dfgen.load(continuous_model).reply(**arguments)


@pytest.mark.parametrize(
    "name", ["weights.safetensors", "evidence.safetensors", "vocabulary.json", "labeler.json", "config.json"]
)
@pytest.mark.parametrize("damage", ["cut", "pointer", "gone"])
def test_a_damaged_file_is_named(copy, name, damage):
    file = copy / name
    file.write_bytes(file.read_bytes()[:-20] if damage == "cut" else b"version https://git-lfs.github.com/spec/v1\n")
    if damage == "gone":
        file.unlink()
    with pytest.raises(InputError, match=name):
        dfgen.load(copy)


def test_another_models_weights_are_refused(copy, plain_model):
    shutil.copy(plain_model / "weights.safetensors", copy)
    with pytest.raises(InputError, match="not from one dfgen model"):
        dfgen.load(copy)


@pytest.mark.parametrize("group", ["model", "labeler"])
@pytest.mark.parametrize("key", ["_target_", "name"])
def test_a_folder_cannot_name_code_to_run(copy, tmp_path, monkeypatch, group, key):
    (tmp_path / "planted.py").write_text("open(__file__ + '.ran', 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    config = read_json(copy / "config.json")
    config[group][key] = "planted.Thing"
    (copy / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError):
        dfgen.load(copy)
    assert not (tmp_path / "planted.py.ran").exists()


def test_a_later_format_asks_for_an_upgrade(copy):
    (copy / "config.json").write_text(json.dumps(read_json(copy / "config.json") | {"format": 2}))
    with pytest.raises(InputError, match="Upgrade dfgen"):
        dfgen.load(copy)
