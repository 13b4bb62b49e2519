"""A mounted router shows its run only to those whom the host lets in."""

import re

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from desdeo_lemoo import InputError
from desdeo_lemoo.ui.page import create_router
from tests.helpers import ROOT, method_for, wells


def statuses(app):
    client = TestClient(app)
    routes = [(verb, path) for path, verbs in app.openapi()["paths"].items() for verb in verbs]
    assert len(routes) > 10
    return {client.request(verb, re.sub(r"{\w+}", "1", path), json={}).status_code for verb, path in routes}


def test_without_a_login_every_route_is_closed():
    app = FastAPI()
    with pytest.warns(UserWarning, match="given no login"):
        app.include_router(create_router(method_for(wells())))
    assert statuses(app) == {403}


def test_the_manuals_example_needs_its_token():
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/page.md").read_text(encoding="utf-8"), re.DOTALL)
    names = {"method": method_for(wells())}
    exec(next(code for code in examples if "create_router" in code), names)
    assert statuses(names["app"]) == {401}
    reply = TestClient(names["app"]).get("/lemoo/state", headers={"Authorization": f"Bearer {names['token']}"})
    assert reply.status_code == 200


@pytest.mark.parametrize("login", [False, True, "", "secret"])
def test_no_other_value_opens_it(login):
    with pytest.raises(InputError, match="dependency"):
        create_router(method_for(wells()), login=login)
