"""One web server for the playground and the API."""

import ipaddress
import os
import socket
from dataclasses import dataclass

import gradio as gr
import uvicorn
from starlette.datastructures import Headers
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from dfgen.errors import InputError
from dfgen.interactive.api import build_api, refusal
from dfgen.interactive.playground import CSS, build_playground, theme
from dfgen.interactive.service import Service
from dfgen.progress import log

BYTES_PER_CHARACTER = 12  # at worst, in JSON: two \uXXXX escapes


@dataclass
class BodyLimit:
    """Refuses a large request before reading it."""

    app: ASGIApp
    limit: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope) if scope["type"] == "http" else Headers()
        app = self.app
        if "transfer-encoding" in headers:
            app = refusal("A request needs a Content-Length", 411)
        elif int(headers.get("content-length", 0)) > self.limit:
            app = refusal(f"The request is over the limit of {self.limit:,} bytes", 413)
        await app(scope, receive, send)


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Change serve.host or serve.port") from None


def build_app(service: Service, host: str, port: int) -> ASGIApp:
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    app: ASGIApp = gr.mount_gradio_app(
        build_api(service),
        build_playground(service),
        "/",
        server_name=host,
        server_port=port,
        theme=theme(),
        css=CSS,
        footer_links=[],
        run_history=False,
        max_file_size=1,  # the page takes no files
        show_error=False,
        ssr_mode=False,
        enable_monitoring=False,
        mcp_server=False,
    )
    if ipaddress.ip_address(host).is_loopback:  # or a web page could reach it through a name of its own
        app = TrustedHostMiddleware(app, ["localhost", _bracketed(host)])
    return BodyLimit(app, 4096 + service.max_posts * (BYTES_PER_CHARACTER * service.max_characters + 16))


def serve(service: Service, listener: socket.socket) -> None:
    """Runs until Ctrl-C or SIGTERM."""
    host, port = listener.getsockname()[:2]
    app = build_app(service, host, port)
    if not ipaddress.ip_address(host).is_loopback:
        log.warning("There is no login: anyone who can reach this machine can use the model")
    url = f"http://{_bracketed(host)}:{port}"
    log.info(f"The playground is at {url} and the API at {url}/api/reply. Ctrl-C stops them")
    uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=2)).run([listener])


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
