"""Pages in headless Chromium, opened from files. A console message or a request fails."""

import os
from contextlib import ExitStack

import pytest

WINDOW = {"width": 1280, "height": 720}


@pytest.fixture(scope="session")
def browser():
    if not os.environ.get("SPVDIFF_TEST_ALL"):
        pytest.importorskip("tools.screenshot")  # it needs the `dev` extra
    from tools.screenshot import chromium

    with chromium() as running:
        yield running


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    return expect


@pytest.fixture(scope="session")
def tab(browser):
    """Tests share it where they can, since a new one takes as long as a test."""
    with browser.new_page(viewport=WINDOW) as page:
        yield page


@pytest.fixture
def show(browser, tab, tmp_path):
    """Opens markup as a page. Afterwards, checks that the page kept quiet and kept to itself."""
    path = tmp_path / "page.html"
    complaints, requests = [], []
    listeners = {
        "console": lambda message: complaints.append(message.text),
        "pageerror": lambda error: complaints.append(error.message),
        "request": lambda request: requests.append(request.url.partition("#")[0]),
    }

    def open_page(markup, viewport=WINDOW, color_scheme="light", **settings):
        path.write_text(markup, "utf-8")
        page = cleanup.enter_context(browser.new_page(**settings)) if settings else tab
        if page.viewport_size != viewport:
            page.set_viewport_size(viewport)
        page.emulate_media(color_scheme=color_scheme)
        for event, listener in listeners.items():
            page.on(event, listener)
        page.goto(path.as_uri())
        return page

    with ExitStack() as cleanup:
        for event, listener in listeners.items():
            tab.on(event, listener)
            cleanup.callback(tab.remove_listener, event, listener)
        yield open_page
        tab.mouse.move(0, 0)
        tab.evaluate("location.protocol === 'file:' && localStorage.clear()")
    assert complaints == []
    assert set(requests) == {path.as_uri()}
