"""The playground's page."""

from typing import Any

import gradio as gr
from markupsafe import Markup

from dfgen.errors import InputError
from dfgen.interactive.service import Service
from dfgen.reporting.names import MODELS

FONTS = ["system-ui", "Segoe UI", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", "sans-serif"]
CSS = """
.gradio-container { width: 100%; max-width: 52rem !important; margin: 0 auto; }
#across table { width: 100%; }
#across :is(table, tr, th, td) { border: 0; text-align: left; }
#across :is(th, td) { padding: 0.4rem 0.6rem; border-bottom: 1px solid var(--border-color-primary); }
#across th { width: 1%; white-space: nowrap; }
#across td { overflow-wrap: anywhere; }
"""


def theme() -> gr.themes.Base:
    """The viewer's own fonts, so that nothing is fetched."""
    return gr.themes.Default(primary_hue="blue", font=FONTS, font_mono=["ui-monospace", "monospace"])


def build_playground(service: Service) -> gr.Blocks:
    title = f"dfgen playground: {MODELS.get(service.model, service.model)}"
    with gr.Blocks(title=title, analytics_enabled=False) as page:
        gr.HTML(Markup("<h1>{}</h1>").format(title))
        post = gr.Textbox(label="Post", placeholder="Say something", max_length=service.max_characters, autofocus=True)
        with gr.Row():
            dials = {"s": _state_dial(service), "strength": _strength_dial(service)}
        shown = {name: dial for name, dial in dials.items() if dial}
        button = gr.Button("Send", variant="primary")
        reply = gr.Textbox(label="Reply", interactive=False, elem_id="reply")
        across = gr.HTML(elem_id="across")

        def answer(text: str | None, *values: Any) -> tuple[str, str]:
            if not text or not text.strip():
                return "", ""
            asked = dict(zip(shown, values, strict=True))
            try:
                (chosen,) = service.replies([text], asked.get("s"), asked.get("strength"))
                return chosen, _table(service.across(text, asked.get("strength"))) if service.bot.state else ""
            except InputError as error:
                raise gr.Error(str(Markup.escape(error)), print_exception=False) from None

        gr.on(
            [post.submit, button.click, *(dial.change for dial in shown.values())],
            answer,
            [post, *shown.values()],
            [reply, across],
            trigger_mode="always_last",
            show_progress="hidden",
            api_visibility="private",
        )
    return page


def _state_dial(service: Service) -> gr.Slider | gr.Radio | None:
    if service.bot.state == "discrete":
        return gr.Radio(list(map(str, service.bot.levels)), value=service.s, label="s", info="The class of the reply")
    if service.bot.state == "continuous":
        assert isinstance(service.s, float)
        meaning = f"The reply's level by {service.bot.responder.settings['labeler']['name']}"
        return gr.Slider(0, 1, service.s, step=0.01, label="s", info=meaning)
    return None


def _strength_dial(service: Service) -> gr.Slider | None:
    if (strength := service.strength) is None:
        return None
    meaning = "How hard the search pushes toward s"
    return gr.Slider(0, max(8, strength), strength, step=0.1, label="Strength", info=meaning)


def _table(replies: list[tuple[Any, str]]) -> str:
    rows = Markup().join(Markup('<tr><th scope="row">{}</th><td>{}</td></tr>').format(*row) for row in replies)
    return str(Markup("<h3>Under every s</h3><table>{}</table>").format(rows))
