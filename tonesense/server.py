"""The page, its API and their guard, as one application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from anyio import to_process
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from piano_notes import Transcription
from shared.errors import InputError
from tonesense import api, live, printing
from tonesense.guard import Guard

STATIC = Path(__file__).with_name("static")
_UNUSABLE = 422  # an HTTP status


def application() -> FastAPI:
    # FastAPI's own pages about the API load from a CDN. Its description at /openapi.json does not.
    app = FastAPI(title="tonesense", version=version("tonesense"), docs_url=None, redoc_url=None, lifespan=_warm_up)
    app.include_router(api.router)
    app.include_router(live.router)
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    app.add_exception_handler(InputError, _bad_input)
    app.add_exception_handler(RequestValidationError, _bad_input)
    app.add_middleware(Guard)
    return app


@asynccontextmanager
async def _warm_up(_: FastAPI) -> AsyncIterator[None]:
    """The engraver's process starts while the user chooses a file."""
    starting = asyncio.ensure_future(to_process.run_sync(printing.pages, Transcription(None, 0, ()).musicxml()))
    yield
    await starting


def _bad_input(_: Request, error: Exception) -> JSONResponse:
    cause = str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return JSONResponse({"error": cause}, _UNUSABLE)
