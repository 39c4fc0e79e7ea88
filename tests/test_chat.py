import os
import sys

import pytest
from toy import RUN

import dfgen
from dfgen.errors import InputError
from dfgen.interactive.conversation import Conversation


def test_commands_change_the_state_and_answer_the_last_post_again(discrete_model):
    bot = dfgen.load(discrete_model)
    chat = Conversation(bot, "sad")
    assert chat.answer("my cat") == [bot.reply("my cat", "sad")]
    assert chat.answer("/s HAPPY") == [bot.reply("my cat", "happy")] != [bot.reply("my cat", "sad")]
    assert chat.answer("  ") == []
    assert chat.answer("/all") == [f"[{s}] {bot.reply('my cat', s)}" for s in bot.levels]
    chat.answer("/strength 0")
    chat.answer("/s random")
    drawn = {chat.answer("a dog")[0] for _ in range(20)}
    assert drawn == {f"[{s}] {bot.reply('a dog', s, strength=0)}" for s in bot.levels}


@pytest.mark.parametrize("line", ["/s 2", "/s anger", "/s nan", "/strength much", "/nothing", "x" * 30_000], ids=len)
def test_a_bad_line_changes_nothing(continuous_model, line):
    chat = Conversation(dfgen.load(continuous_model))
    before = chat.answer("my cat")
    with pytest.raises(InputError):
        chat.answer(line)
    assert chat.prompt == "s=0.5> "
    assert chat.answer("/s 0.5") == before


def test_a_model_without_a_state_just_replies(plain_model):
    bot = dfgen.load(plain_model)
    chat = Conversation(bot)
    assert chat.answer("//my cat") == [bot.reply("/my cat")]
    assert list(chat.commands) == ["/help", "/quit"]
    for line in ("/all", "/s random", "/s 1"):
        with pytest.raises(InputError, match="has no state"):
            chat.answer(line)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_through_a_terminal(discrete_model):
    pexpect = pytest.importorskip("pexpect")
    bot = dfgen.load(discrete_model)
    arguments = [str(RUN), "task=chat", f"model_dir={discrete_model}", "s=sad", "trainer.accelerator=cpu"]
    environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    with pexpect.spawn(sys.executable, arguments, env=environment, encoding="utf-8", timeout=120) as terminal:

        def say(keys, *expected):
            terminal.send(keys)
            for text in expected:
                terminal.expect_exact(text, timeout=20 if keys else 120)

        say("", "s=sad>")
        say("下雨\x7f\x7fox\x01my f\r", bot.reply("my fox", "sad"), "s=sad>")  # backspace twice, then Ctrl-A
        say("/s anger\r", "not a class", "s=sad>")
        say("/s happy\r", bot.reply("my fox", "happy"), "s=happy>")
        say("/all\r", *(f"[{s}] {bot.reply('my fox', s)}" for s in bot.levels), "s=all>")
        say("half a line", "line")
        say("\x03", "s=all>")
        say("/s random\r", "s=random>")
        say("\x04")
        terminal.expect(pexpect.EOF)
    assert terminal.exitstatus == 0
