"""A playground in the browser, and a JSON API."""

from importlib.util import find_spec

from dfgen.data.pairs import MAX_CHARACTERS
from dfgen.errors import InputError
from dfgen.interactive.service import Service
from dfgen.tasks.job import Job
from dfgen.tasks.replying import load_bot

LIMITS = {"port": (0, 65535), "max_characters": (1, MAX_CHARACTERS), "max_posts": (1, 4096)}


def run(job: Job) -> None:
    settings = job.config["serve"]
    for key, (low, high) in LIMITS.items():
        if type(settings[key]) is not int or not low <= settings[key] <= high:
            raise InputError(f"serve.{key}={settings[key]} must be a whole number from {low} to {high}")
    if not isinstance(settings["host"], str) or not settings["host"]:
        raise InputError("serve.host is an address of this machine, such as 127.0.0.1")
    if not find_spec("gradio"):
        raise InputError("task=serve needs Gradio: pip install 'dfgen[serve]', or in a checkout '.[serve]'")
    bot = load_bot(job)
    service = Service(bot, bot.parse(job.config["s"]), settings["max_characters"], settings["max_posts"])

    from dfgen.interactive.server import listen, serve

    with listen(settings["host"], settings["port"]) as listener:
        serve(service, listener)
