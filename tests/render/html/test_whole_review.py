"""A review from the first tick to the changed goldens, in each browser, from a file and over HTTP.

Selenium drives these, since Playwright cannot drive a Firefox that a distribution built.
"""

import os
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.support import needs, run
from tests.triage.support import GOLDENS, contents, run_printed

if not os.environ.get("SPVDIFF_TEST_ALL"):
    pytest.importorskip("tools.screenshot")  # both need the `dev` extra
    pytest.importorskip("selenium")

from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from tools.screenshot import OFFLINE


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("--headless", "--no-sandbox", *OFFLINE):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(chromium, marks=needs("chromium", "chromedriver")),
        pytest.param(firefox, marks=needs("firefox-esr", "geckodriver")),
    ],
)
def driver(request):
    with request.param() as running:
        running.set_window_size(1280, 700)
        yield running


class Uncached(SimpleHTTPRequestHandler):
    """It sends the file even if that was written again within the same second."""

    def send_head(self):
        del self.headers["If-Modified-Since"]
        return super().send_head()


@pytest.fixture(params=["file", "http"])
def site(request, tmp_path):
    """The address of the test's folder."""
    if request.param == "file":
        yield tmp_path.as_uri()
        return
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Uncached, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_whole_review(driver, site, tmp_path):
    def find(selector):
        return driver.find_element("css selector", selector)

    def click(element):
        driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def row_of(name):
        return driver.find_element("xpath", f"//details[summary/code='{name}']")

    def seen():
        top = driver.execute_script(
            "return arguments[0].getBoundingClientRect().top", row_of("haze.spv")
        )
        return {
            "progress": find("#review output").text,
            "command": find("#accept").text,
            "filter": find("[name=path]").get_property("value"),
            "shown": find("#filter output").text,
            "is open": row_of("haze.spv").get_property("open"),
            "top": pytest.approx(top, abs=1),
        }

    def wait_until(condition):
        WebDriverWait(driver, 10, 0.05).until(lambda _: condition())

    def write_report():
        run("old", "new", "--format=html", "-o", "report.html", cwd=tmp_path)

    shutil.copytree(GOLDENS, tmp_path, dirs_exist_ok=True)
    before, new = contents(tmp_path / "old"), contents(tmp_path / "new")
    (tmp_path / "elsewhere.html").write_text("<title>elsewhere</title>")
    write_report()
    driver.get(f"{site}/report.html")

    click(find("#edits .tick"))  # the commonest edit, which `edge` and the odd `haze` have too
    assert "2 of 6 changed files" in find("#review output").text
    click(driver.find_element("xpath", "//*[@id='index']//tr[contains(., 'grey.spv')]//input"))
    find("[name=path]").send_keys("e.spv")
    click(row_of("haze.spv").find_element("css selector", "summary code"))
    click(row_of("haze.spv").find_element("css selector", ".tick"))
    left = seen()
    assert "4 of 6 changed files" in left["progress"] and left["shown"] == "4 of 9 files"
    assert left["is open"] and driver.execute_script("return scrollY") > 0

    driver.refresh()
    wait_until(lambda: seen() == left)
    driver.get(f"{site}/elsewhere.html")
    driver.back()
    wait_until(lambda: seen() == left)

    find("#review .copy").click()
    wait_until(lambda: find("#review .copy").text == "Copied")
    box = find("[name=path]")
    box.clear()
    box.send_keys(Keys.CONTROL, "v")
    assert box.get_property("value") == left["command"]
    assert run_printed(f"to accept: {left['command']}", tmp_path).returncode == 0
    accepted = {name: new[name] for name in ("dim.spv", "fade.spv", "grey.spv", "haze.spv")}
    assert contents(tmp_path / "old") == before | accepted != before

    write_report()
    driver.refresh()
    assert "0 of 2 changed files" in find("#review output").text
    assert find("[name=path]").get_property("value") == "" and not find("#accept").text
    assert driver.execute_script("return scrollY") == 0
