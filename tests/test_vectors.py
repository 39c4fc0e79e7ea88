import random

import numpy as np
import pytest

from dfgen.errors import InputError
from dfgen.evaluation import vectors
from dfgen.evaluation.vectors import WordVectors, fit_vectors, read_word2vec

WORDS = ["<pad>", "<unk>", "<eos>", "eat", "drive", "rice", "soup", "car", "bus", "alone"]
TEXT = "Paris 9 9\n好 1 -2\nparis 3 4\nRome 5 6e0\nROME 9 9\n\u3000 7 8\n. . . 0 1\n"
READ = {"paris": [3, 4], "好": [1, -2], "rome": [5, 6], "\u3000": [7, 8], ". . .": [0, 1]}


def binary(entries, promised=None, end=b"\n"):
    body = b"".join(word.encode() + b" " + np.array(row, "<f4").tobytes() + end for word, row in entries.items())
    return f"{promised or len(entries)} 2\n".encode() + body


def fit(seed=0, dtype=np.int32):
    chance = random.Random(seed)
    choices = ["eat rice", "eat <unk> soup", "drive car", "drive bus", "alone", ""]
    sentences = [chance.choice(choices).split() for _ in range(200)]
    ids = np.array([WORDS.index(word) for sentence in sentences for word in sentence], dtype=dtype)
    return fit_vectors(ids, np.cumsum([0, *map(len, sentences)]), WORDS)


def as_dict(found):
    return dict(zip(found.words, found.matrix.tolist(), strict=True))


@pytest.mark.parametrize("text", [TEXT, f"7 2\n{TEXT}", f"\ufeff7 2\n{TEXT}\n".replace("\n", " \r\n")])
def test_text_vectors_are_read_and_lower_cased(tmp_path, text):
    (tmp_path / "v.txt").write_bytes(text.encode())
    assert as_dict(read_word2vec(tmp_path / "v.txt")) == READ


@pytest.mark.parametrize("end", [b"\n", b""])
def test_binary_vectors_are_read(tmp_path, end):
    (tmp_path / "v.bin").write_bytes(binary({"好": [1, -2], "Rome": [5, 6]}, end=end))
    assert as_dict(read_word2vec(tmp_path / "v.bin")) == {"好": [1, -2], "rome": [5, 6]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.txt", b"a 1 2\nb 1\n", "v.txt, line 2: not a word and 2 numbers"),
        ("v.txt", b"a 1 2\nb 1 2 3\n", "line 2: not a word and 2 numbers"),
        ("v.txt", b"2 2\na 1 2\nb 1 x\n", "line 3: not a word and 2 numbers"),
        ("v.txt", b"a\nb\n", "line 1: not a word and its numbers"),
        ("v.txt", b"a 1 nan\n", "line 1: the vector of 'a' is not finite"),
        ("v.txt", "好 1 2\n".encode("gbk"), "line 1: not UTF-8"),
        ("v.txt", b"3 2\na 1 2\n", "cut short, 1 of 3"),
        ("v.txt", b"", "holds no word vectors"),
        ("v.bin", b"", "not word2vec's header"),
        ("v.bin", binary({"a": [1, 2]}, promised=2), "cut short, 1 of 2"),
        ("v.bin", b"1 2\na 0.123456 0.654321\n", "Name a text file"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_word2vec(tmp_path / name)


@pytest.mark.parametrize("cap", [10**6, 100])
def test_words_in_the_same_company_get_the_same_vector(monkeypatch, cap):
    monkeypatch.setattr(vectors, "MAX_TOKENS", cap)
    found = fit()
    assert found.words == ["eat", "drive", "rice", "soup", "car", "bus"]
    rice, soup, car, bus = found.matrix[2:]
    assert [rice @ soup, car @ bus, rice @ car] == pytest.approx([1, 1, 0], abs=1e-2)


def test_the_fingerprint_follows_the_text_alone():
    assert as_dict(fit()) == as_dict(fit(dtype=np.uint16))
    assert fit().fingerprint == fit(dtype=np.uint16).fingerprint != fit(seed=1).fingerprint


def test_one_word_sentences_give_no_vectors():
    assert fit_vectors(np.array([3, 4]), np.array([0, 1, 2]), WORDS).words == []


def test_vectors_survive_saving(tmp_path):
    fit().save(tmp_path)
    loaded = WordVectors.load(tmp_path)
    assert (as_dict(loaded), loaded.fingerprint) == (as_dict(fit()), fit().fingerprint)
    (tmp_path / "vectors.safetensors").write_bytes(b"x")
    with pytest.raises(InputError, match="damaged"):
        WordVectors.load(tmp_path)
