"""Who may call the API, from where, and with how much."""

import warnings
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, Literal

from fastapi import Depends, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute

from desdeo_lemoo.core.errors import InputError
from desdeo_lemoo.ui.page.laboratory import Doubt
from desdeo_lemoo.ui.page.workspace import Conflict

Login = Callable[..., Any] | Literal["none"] | None

MAX_REQUEST_BYTES = 100_000
_NO_LOGIN = (
    "This run is closed to everyone, since create_router() was given no login. "
    'Pass login= a dependency that checks the user, or login="none" to open it to all who can reach the app.'
)


def refuse_other_sites(request: Request, origins: Sequence[str]) -> None:
    """A proxy hides the page's host from us. Then the browser's own verdict, which no page can set, still holds."""
    headers = request.headers
    own = [f"{scheme}://{headers.get('host')}" for scheme in ("http", "https")]
    is_own = headers.get("sec-fetch-site") == "same-origin" or headers.get("origin") in (None, *own, *origins)
    if not is_own:
        raise HTTPException(403, "Requests from other sites are refused.")


def guarded_route(origins: Sequence[str]) -> type[APIRoute]:
    class Guarded(APIRoute):
        """The checks travel with the router, into whatever app mounts it."""

        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()

            async def guarded(request: Request) -> Response:
                headers = request.headers
                refuse_other_sites(request, origins)
                length = headers.get("content-length", "0")
                if "transfer-encoding" in headers or not length.isdecimal() or int(length) > MAX_REQUEST_BYTES:
                    raise HTTPException(
                        413, f"A request must state its length, of at most {MAX_REQUEST_BYTES:,} bytes."
                    )
                try:
                    response = await handle(request)
                    response.headers.setdefault("Cache-Control", "no-store")
                    return response
                except Conflict as error:
                    raise HTTPException(409, str(error)) from None
                except Doubt as error:
                    return JSONResponse({"detail": str(error), "options": error.options}, 422)
                except InputError as error:
                    raise HTTPException(422, str(error)) from None
                except RequestValidationError as error:  # FastAPI's own reply repeats the input, and fails on NaN
                    faults = (f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg']}" for fault in error.errors())
                    raise HTTPException(422, "; ".join(faults)) from None

            return guarded

    return Guarded


def login_dependencies(login: Login) -> list[Any]:
    if login is None:
        warnings.warn(_NO_LOGIN, stacklevel=3)
    elif login != "none" and not callable(login):
        raise InputError(f'`login` must be a FastAPI dependency or "none", not {login!r}.')
    return [] if login == "none" else [Depends(login or _refuse_everyone)]


def _refuse_everyone() -> None:
    raise HTTPException(403, _NO_LOGIN)
