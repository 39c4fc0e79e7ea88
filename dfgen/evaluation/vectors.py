"""The frozen word vectors behind Average and Extrema: the user's word2vec file, or fitted on the training text."""

import codecs
import hashlib
import mmap
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file
from scipy import linalg, sparse

from dfgen.errors import InputError
from dfgen.files import file_fingerprint, fingerprint, read_json, replacing, write_json

VERSION = 1  # raise it when the same input comes to give other vectors
SPECIALS = 3  # leading entries of a vocabulary, which get no vector
MAX_WORDS = 20_000
MAX_TOKENS = 2_000_000
WINDOW = 3  # words to each side
DIMENSIONS = 100


@dataclass(frozen=True, eq=False)
class WordVectors:
    words: list[str] = field(repr=False)
    matrix: np.ndarray = field(repr=False)  # float32, a row for each word
    fingerprint: str

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def save(self, folder: Path) -> None:
        with replacing(folder / "vectors.safetensors") as draft:
            save_file({"matrix": np.ascontiguousarray(self.matrix)}, draft)
        write_json(folder / "vectors.json", {"fingerprint": self.fingerprint, "words": self.words}, indent=None)

    @classmethod
    def load(cls, folder: Path) -> Self:
        record = read_json(folder / "vectors.json")
        try:
            return cls(record["words"], load_file(folder / "vectors.safetensors")["matrix"], record["fingerprint"])
        except (OSError, SafetensorError, KeyError, TypeError) as error:
            raise InputError(f"{folder}: the word vectors are damaged ({error})") from None


def read_word2vec(path: Path) -> WordVectors:
    """Read word2vec's binary format (``.bin``), or its text format with or without the header, as GloVe's is.

    Words are lower-cased, as our tokens are. Of several spellings the lower-case one is kept, or else the first.
    """
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    rows: dict[str, np.ndarray] = {}
    for place, word, vector in _binary_entries(path) if path.suffix.lower() == ".bin" else _text_entries(path):
        if not np.isfinite(vector).all():
            raise InputError(f"{path}, {place}: the vector of {word!r} is not finite")
        if word == word.lower() or word.lower() not in rows:
            rows[word.lower()] = vector
    if not rows:
        raise InputError(f"{path}: holds no word vectors")
    return WordVectors(list(rows), np.stack(list(rows.values())), file_fingerprint(path))


def _header(line: bytes) -> tuple[int, int] | None:
    """The number of words and of dimensions."""
    cells = line.split()
    return (int(cells[0]), int(cells[1])) if len(cells) == 2 and all(map(bytes.isdigit, cells)) else None


def _text_entries(path: Path) -> Iterator[tuple[str, str, np.ndarray]]:
    with path.open("rb") as file:  # as bytes, because a word may be a Unicode space
        first = file.readline().removeprefix(codecs.BOM_UTF8)
        promised, width = (header := _header(first)) or (0, 0)
        found = 0
        for number, line in enumerate(chain([b"" if header else first], file), 1):
            if cells := line.split():
                width = width or len(cells) - 1
                found += 1
                try:
                    yield f"line {number}", *_entry(cells, width)
                except UnicodeDecodeError:
                    raise InputError(f"{path}, line {number}: not UTF-8 text. Name a binary file *.bin") from None
                except ValueError:
                    raise InputError(f"{path}, line {number}: not a word and {width or 'its'} numbers") from None
    if found < promised:
        raise InputError(f"{path}: cut short, {found:,} of {promised:,} words")


def _entry(cells: list[bytes], width: int) -> tuple[str, np.ndarray]:
    word = b" ".join(cells[:-width] or cells).decode()  # GloVe has a few words with spaces, such as ". . ."
    surplus_number = len(cells) > width + 1 and cells[-width - 1][-1:].isdigit()
    if not 0 < width < len(cells) or surplus_number:
        raise ValueError(word)
    with np.errstate(over="ignore"):
        return word, np.array(cells[-width:], dtype=np.float32)


def _binary_entries(path: Path) -> Iterator[tuple[str, str, np.ndarray]]:
    with path.open("rb") as file:
        header = _header(file.readline(100))
        if not header or not header[1]:
            raise InputError(f"{path}, line 1: not word2vec's header (words, dimensions). For fastText, give the .vec")
        promised, width = header
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            end = file.tell()
            for number in range(1, promised + 1):
                start, space = end, data.find(b" ", end)
                end = space + 1 + 4 * width
                if space < 0 or end > len(data):
                    raise InputError(f"{path}: cut short, {number - 1:,} of {promised:,} words")
                word = data[start:space].lstrip(b"\n").decode(errors="replace")  # word2vec cuts long words anywhere
                yield f"word {number}", word, np.frombuffer(data[space + 1 : end], dtype="<f4")
            if data[end : end + 100].strip():
                raise InputError(f"{path}: does not end after {promised:,} words. Name a text file *.txt")


def fit_vectors(ids: np.ndarray, offsets: np.ndarray, words: list[str]) -> WordVectors:
    """Unit vectors from the truncated SVD of the words' positive pointwise mutual information.

    Sentence i is ``ids[offsets[i]:offsets[i + 1]]``. ``words`` are sorted by falling frequency, after the special
    tokens. A word that is never seen near another gets no vector. The fingerprint is that of the input, since the last
    digits of an SVD differ between machines.
    """
    words = words[SPECIALS : SPECIALS + MAX_WORDS]
    tokens, owners = _sample(ids, offsets)
    tokens -= SPECIALS
    known = (tokens >= 0) & (tokens < len(words))
    tokens, owners = tokens[known], owners[known]
    text = hashlib.sha256(np.stack([tokens, owners]).astype("<i4").tobytes()).hexdigest()
    name = fingerprint([VERSION, WINDOW, DIMENSIONS, words, text])
    association = _ppmi(_cooccurrences(tokens, owners, len(words)))
    if not association.nnz:
        return WordVectors([], np.zeros((0, 1), dtype=np.float32), name)
    matrix = _reduce(association)
    norms = np.linalg.norm(matrix, axis=1)
    kept = np.flatnonzero(norms > 1e-5)
    return WordVectors([words[row] for row in kept], matrix[kept] / norms[kept, None], name)


def _sample(ids: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced sentences of about MAX_TOKENS in all: their tokens, and each token's sentence."""
    count, size = len(offsets) - 1, int(offsets[-1] - offsets[0])
    wanted = count if size <= MAX_TOKENS else max(count * MAX_TOKENS // size, 1)
    chosen = np.arange(wanted, dtype=np.int64) * count // max(wanted, 1)
    starts = offsets[chosen].astype(np.int64)
    lengths = offsets[chosen + 1].astype(np.int64) - starts
    owners = np.repeat(np.arange(wanted, dtype=np.int32), lengths)
    positions = np.arange(len(owners)) + (starts - (lengths.cumsum() - lengths))[owners]
    return ids[positions].astype(np.int32), owners


def _cooccurrences(tokens: np.ndarray, owners: np.ndarray, size: int) -> sparse.coo_array:
    counts = sparse.csr_array((size, size), dtype=np.float32)
    for distance in range(1, WINDOW + 1):
        together = owners[:-distance] == owners[distance:]
        pairs = tokens[:-distance][together], tokens[distance:][together]
        counts += sparse.csr_array((np.full(len(pairs[0]), 1 / distance, dtype=np.float32), pairs), shape=counts.shape)
    return (counts + counts.T).tocoo()


def _ppmi(counts: sparse.coo_array) -> sparse.csr_array:
    totals = counts.astype(np.float64).sum(axis=1)
    contexts = totals**0.75  # smoothed, or rare contexts would dominate (Levy et al. 2015)
    pmi = np.log(counts.data * contexts.sum() / (totals[counts.row] * contexts[counts.col])).astype(np.float32)
    positive = pmi > 0
    return sparse.csr_array((pmi[positive], (counts.row[positive], counts.col[positive])), shape=counts.shape)


def _reduce(matrix: sparse.csr_array) -> np.ndarray:
    """``U·√Σ`` of a seeded randomised SVD (Halko et al. 2011), in a fraction of the time that ARPACK takes."""
    size = matrix.shape[1]
    basis = np.random.RandomState(0).standard_normal((size, min(DIMENSIONS + 10, size))).astype(np.float32)
    for _ in range(3):
        basis = linalg.qr(matrix.T @ (matrix @ basis), mode="economic", check_finite=False)[0]
    left, values, _ = linalg.svd(matrix @ basis, full_matrices=False, check_finite=False)
    return left[:, :DIMENSIONS] * np.sqrt(values[:DIMENSIONS])
