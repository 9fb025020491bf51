"""Pages in headless Chromium, opened from files. A console message or a request fails."""

import os

import pytest


@pytest.fixture(scope="module")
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


@pytest.fixture
def show(browser, tmp_path):
    """Opens markup as a page. Afterwards, checks that the page kept quiet and kept to itself."""
    path = tmp_path / "page.html"
    pages, complaints, requests = [], [], []

    def open_page(markup, **settings):
        path.write_text(markup, "utf-8")
        page = browser.new_page(**settings)
        pages.append(page)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.message))
        page.on("request", lambda request: requests.append(request.url.partition("#")[0]))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert complaints == []
    assert set(requests) == {path.as_uri()}
