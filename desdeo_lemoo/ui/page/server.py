"""`lemoo serve`: the page and its API, on this computer only."""

import socket
import webbrowser
from collections.abc import Awaitable, Callable
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.methods.base import BaseMethod
from desdeo_lemoo.methods.lemoo import LEMOOMethod
from desdeo_lemoo.ui.arguments import Options
from desdeo_lemoo.ui.loading import file_stem
from desdeo_lemoo.ui.page.api import create_router
from desdeo_lemoo.ui.page.files import HEADERS, page_file
from desdeo_lemoo.ui.terminal import opened, tell


def create_app(method: BaseMethod, title: str | None = None) -> FastAPI:
    # FastAPI's documentation pages load scripts from the network; /openapi.json stays.
    app = FastAPI(title="LEMOO", docs_url=None, redoc_url=None)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    app.include_router(create_router(method, login="none", title=title), prefix="/api")

    @app.middleware("http")
    async def add_headers(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        response = await call_next(request)
        response.headers.update(HEADERS)
        return response

    @app.get("/", include_in_schema=False)
    @app.get("/{name}", include_in_schema=False)
    def page(name: str = "index.html") -> Response:
        return page_file(name)

    return app


def serve_page(problem: str, options: Options, port: int, browser: bool) -> None:
    """The run's file is named after the problem, so that the same command finds it again."""
    path = options.resume or options.save or Path(f"{file_stem(problem)}.lemoo")
    options = options.kept_in(path)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"Cannot listen on port {port} ({error.strerror}). Choose another with --port.") from error
    with listener, opened(LEMOOMethod, problem, options, quiet=True, evaluates=False) as method:
        going_on = f"Continuing the run in {path}. For a new one, pass --save with another name."
        tell(going_on if options.resume else f"The run is kept in {path}.")
        app, address = create_app(method, method.run.label or problem), f"http://127.0.0.1:{listener.getsockname()[1]}/"
        print(f"The page is at {address} Press Ctrl-C to stop.", flush=True)
        if browser:
            webbrowser.open(address)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
