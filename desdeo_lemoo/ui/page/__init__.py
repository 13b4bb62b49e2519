"""The page for the decision maker, and its JSON API."""

from desdeo_lemoo.system.extras import require

require("page", "fastapi", "uvicorn")

from desdeo_lemoo.ui.page.api import create_router  # noqa: E402

__all__ = ["create_router"]
