"""The page's own files, as a server sends them."""

from html import escape

from fastapi import HTTPException, Response
from plotly.offline import get_plotlyjs

from desdeo_lemoo.ui.overview import ASSETS, asset

_FILES = {
    **dict.fromkeys(["index.html", "words.html"], "text/html"),
    **dict.fromkeys(["base.css", "page.css"], "text/css"),
    **{file.name: "text/javascript" for file in ASSETS.iterdir() if file.name.endswith(".js")},
}
HEADERS = {
    # Plotly sets styles inline. No script is inline, and nothing comes from elsewhere.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def page_file(name: str, base: str | None = None) -> Response:
    """`base` is where the other files and the API lie, if not beside this one."""
    if name == "plotly.js":
        return Response(get_plotlyjs(), media_type="text/javascript", headers=HEADERS)
    if name not in _FILES:
        raise HTTPException(404)
    text = asset(name) if base is None else asset(name).replace("<head>", f'<head>\n<base href="{escape(base)}">', 1)
    return Response(text, media_type=_FILES[name], headers=HEADERS)
