import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from toy import ANIMALS, RUN, run_task

import dfgen
from dfgen.errors import InputError
from dfgen.interactive.service import Service

pytest.importorskip("gradio")

import httpx
from starlette.testclient import TestClient

from dfgen.interactive.playground import _table, build_playground
from dfgen.interactive.server import build_app, listen


@pytest.fixture(scope="module")
def bot(discrete_model):
    return dfgen.load(discrete_model)


@pytest.fixture(scope="module")
def url(discrete_model):
    command = [sys.executable, RUN, "task=serve", f"model_dir={discrete_model}", "serve.port=0", "serve.max_posts=6"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = server.stderr.readline()
            address = re.search(r"http://127\.0\.0\.1:\d+", line)
            assert address, line
            yield address[0]
        finally:
            server.send_signal(signal.SIGINT)
            noise = server.communicate(timeout=60)[1]
    assert noise == ""


@pytest.fixture(scope="module")
def client(url):
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        yield client


def test_the_api_replies_as_the_bot_does(client, bot):
    as_curl_sends_it = {"content-type": "application/x-www-form-urlencoded"}
    one = client.post("/api/reply", content='{"post": "下雨 cat", "s": "sad"}', headers=as_curl_sends_it)
    assert one.json() == {"s": "sad", "reply": bot.reply("下雨 cat", "sad")}
    many = client.post("/api/reply", json={"posts": ANIMALS, "strength": 0})
    assert many.json() == {"s": bot.parse(None), "replies": bot.reply(ANIMALS, strength=0)}
    across = client.post("/api/all", json={"post": "owl"})
    assert across.json() == [{"s": s, "reply": bot.reply("owl", s)} for s in bot.levels]
    assert client.get("/api/model").json()["levels"] == bot.levels


def test_sixteen_clients_get_the_replies_of_one(client, bot):
    questions = [{"post": f"my {animal}", "s": s} for animal in ANIMALS for s in bot.levels] * 2

    def ask(question):
        return client.post("/api/reply", json=question).json()["reply"]

    with ThreadPoolExecutor(16) as clients:
        assert list(clients.map(ask, questions)) == list(map(ask, questions))


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("my cat", 400, "Invalid JSON"),
        (b'{"post": "\xff"}', 400, "Invalid JSON"),
        ("{}", 400, "either"),
        ('{"post": 1}', 400, "post: "),
        ('{"post": " "}', 400, "empty"),
        ('{"post": "cat", "beam": 200}', 400, "beam: "),
        ('{"post": "cat", "s": 0.5}', 400, "Choose from"),
        ('{"post": "cat", "strength": NaN}', 400, "strength"),
        ('{"posts": ["a", "a", "a", "a", "a", "a", "a"]}', 400, "1 to 6 posts"),
        (f'{{"post": "{"a" * 1001}"}}', 400, "limit is 1,000"),
        (" " * 80_000, 413, "over the limit"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_request_is_told_the_cause(client, body, status, cause):
    response = client.post("/api/reply", content=body)
    assert response.status_code == status
    assert cause in response.json()["error"]


def test_a_model_without_a_state_is_served_under_its_own_address_alone(plain_model):
    bot = dfgen.load(plain_model)
    client = TestClient(build_app(Service(bot, None, 100, 1), "127.0.0.1", 7860), "http://localhost")
    assert client.post("/api/reply", json={"post": "cat"}).json() == {"s": None, "reply": bot.reply("cat")}
    assert client.get("/api/model", headers={"host": "elsewhere.invalid"}).status_code == 400


def test_the_page_has_only_the_dials_that_matter(continuous_model, plain_model):
    def sliders(folder):
        bot = dfgen.load(folder)
        page = build_playground(Service(bot, bot.parse(None), 100, 1))
        assert not page.analytics_enabled
        return [block.label for block in page.blocks.values() if block.get_block_name() == "slider"]

    assert (sliders(continuous_model), sliders(plain_model)) == (["s"], [])


def test_markup_in_a_reply_stays_text():
    assert '<th scope="row">&lt;b&gt;</th><td>&lt;script&gt;</td>' in _table([("<b>", "<script>")])


def test_what_stops_the_server_from_starting_is_named(plain_model, monkeypatch):
    with listen("127.0.0.1", 0) as taken, pytest.raises(InputError, match=r"serve\.port"):
        listen(*taken.getsockname())
    monkeypatch.setitem(sys.modules, "gradio", None)
    with pytest.raises(InputError, match=r"dfgen\[serve\]"):
        run_task("task=serve", f"model_dir={plain_model}")


def test_in_a_browser(url, bot):
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not chromium:
        pytest.skip("no chromium on PATH")
    foreign = []
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(120_000)
        page.route(lambda to: not to.startswith(url), lambda route: (foreign.append(route.request.url), route.abort()))
        page.goto(url)
        reply = playwright.expect(page.locator("#reply textarea, #reply input"))

        page.get_by_label("Post").fill("下雨 my fox")
        page.get_by_label("Post").press("Enter")
        reply.to_have_value(bot.reply("下雨 my fox"), timeout=60_000)
        for s in bot.levels:
            page.get_by_role("radio", name=s).check()
            reply.to_have_value(bot.reply("下雨 my fox", s), timeout=60_000)

        page.get_by_label("number input for Strength").fill("0")
        page.get_by_label("Post").fill("an owl")
        page.get_by_role("button", name="Send").click()
        across = [bot.reply("an owl", s, strength=0) for s in bot.levels]
        playwright.expect(page.locator("#across td")).to_have_text(across, timeout=60_000)
    assert foreign == []
