"""The JSON API. docs/explore.md describes it."""

from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.concurrency import run_in_threadpool

from dfgen.errors import InputError
from dfgen.interactive.service import Service


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    strength: float | None = None


class AcrossQuestion(Question):
    post: str


class ReplyQuestion(Question):
    post: str | None = None
    posts: list[str] | None = None
    s: float | str | None = None


def build_api(service: Service) -> FastAPI:
    """Bodies are read as JSON whatever their Content-Type, so `curl -d` needs no header."""
    api = FastAPI(openapi_url=None)  # FastAPI's own documentation pages would load scripts from the network

    @api.get("/api/model")
    def model() -> dict[str, Any]:
        about = {name: getattr(service, name) for name in ("model", "s", "strength", "max_characters", "max_posts")}
        return about | {"state": service.bot.state, "levels": service.bot.levels if service.bot.state else []}

    @api.post("/api/reply")
    async def reply(request: Request) -> dict[str, Any]:
        asked = ReplyQuestion.model_validate_json(await request.body())
        if (asked.post is None) == (asked.posts is None):
            raise InputError('Send either "post", a text, or "posts", a list of them')
        posts = (asked.posts or []) if asked.post is None else [asked.post]
        s = f"{asked.s:.12g}" if isinstance(asked.s, float) else asked.s  # so that 1 can name the class "1"
        replies = await run_in_threadpool(service.replies, posts, s, asked.strength)
        return {"s": service.parse(s)} | ({"replies": replies} if asked.post is None else {"reply": replies[0]})

    @api.post("/api/all")
    async def across(request: Request) -> list[dict[str, Any]]:
        asked = AcrossQuestion.model_validate_json(await request.body())
        replies = await run_in_threadpool(service.across, asked.post, asked.strength)
        return [{"s": s, "reply": reply} for s, reply in replies]

    @api.exception_handler(InputError)
    def refused(request: Request, error: InputError) -> JSONResponse:
        return refusal(str(error))

    @api.exception_handler(ValidationError)
    def malformed(request: Request, error: ValidationError) -> JSONResponse:
        first = error.errors()[0]
        return refusal(f"{first['loc'][0] if first['loc'] else 'The body'}: {first['msg']}")

    return api


def refusal(message: str, status: int = 400) -> JSONResponse:
    return JSONResponse({"error": message}, status)
