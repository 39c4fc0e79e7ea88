import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dfgen.data.sentences import Sentences
from dfgen.data.tokenizer import Tokenizer, join
from dfgen.data.vocabulary import SPECIALS

tokenize = Tokenizer("rjieba")
ragged = st.lists(st.lists(st.integers(0, 9), max_size=6), min_size=1, max_size=12)


@pytest.mark.parametrize("name", ["rjieba", "jieba"])
@pytest.mark.parametrize(
    "text", ["今天下雨了，用VIP看！！", "今天 下雨 了 ， 用 VIP 看 ！ ！", " ".join("今天下雨了，用VIP看！！")]
)
def test_segmented_text_gives_the_raw_texts_tokens(name, text):
    assert Tokenizer(name)(text) == ["今天", "下雨", "了", "，", "用", "vip", "看", "！！"]


def test_english_keeps_contractions_emoji_and_emoticons_whole():
    assert tokenize("I ’ m OK :) don’t 👍🏽 go!!!!!") == ["i'm", "ok", ":)", "don't", "👍🏽", "go", "!!!"]


@pytest.mark.parametrize(
    "text",
    ['Yes, I said "no" (twice). It\'s 3.5 or $4!', "Well... A well-known one :)", "我用new iPhone看，好!", "好的。"],
)
def test_tokens_come_back_as_a_person_wrote_them(text):
    assert join(tokenize.split(text)) == text


@given(st.text() | st.sampled_from(SPECIALS))
def test_no_text_makes_a_special_or_blank_token(text):
    tokens = tokenize(text)
    assert all(token.strip() and "\n" not in token and token not in SPECIALS for token in tokens)


@given(ragged, st.integers(1, 4), st.data())
def test_sentences_agree_with_lists(lists, limit, data):
    sentences = Sentences.of(lists)
    rows = data.draw(st.lists(st.integers(0, len(lists) - 1)))
    assert list(sentences.take(np.array(rows, int), limit)) == [lists[row][:limit] for row in rows]
    assert sentences.frequencies(10).tolist() == [sum(word in one for one in lists) for word in range(10)]
    assert len(set(sentences.hashes().tolist())) == len(set(map(tuple, lists)))
