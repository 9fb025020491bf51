"""Make the README's picture, docs/report.png. Needs playwright, pillow, and `chromium` on PATH.

python tools/screenshot.py [PICTURE]
"""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Browser, sync_playwright

ROOT = Path(__file__).resolve().parent.parent
_WIDTH = 1200  # pixels: the longest line in view fits
OFFLINE = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # This replaces Playwright's list, so it names those that connect. The last two load pages of
    # the browser's own into each window, which doubles the cost of opening one.
    "--disable-features=AimEnabled,HttpsUpgrades,MediaRouter,NetworkTimeServiceQuerying,"
    "OptimizationHints,PaintHolding,PreconnectToSearch,WebUIOmniboxPopup,WebUIOmniboxAimPopup",
)
_GREY_TEXT = "--disable-lcd-text"  # coloured fringes suit only one screen, and compress badly


@contextmanager
def chromium() -> Iterator[Browser]:
    """A headless browser that makes no connection of its own. The page's tests use it too."""
    path = shutil.which("chromium")
    if not path:
        raise SystemExit("chromium is not on PATH")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=[*OFFLINE, _GREY_TEXT]) as browser,
    ):
        yield browser


def take(browser: Browser, picture: Path) -> None:
    with TemporaryDirectory() as folder, browser.new_page(color_scheme="light") as page:
        report = Path(folder, "report.html")
        command = ["lit.spv", "lit-edited.spv", "--format=html", "--fail-on=never", "-o", report]
        subprocess.run(
            [sys.executable, "-m", "spvdiff", *map(str, command)],
            cwd=ROOT / "testdata" / "shaders",
            check=True,
        )
        page.set_viewport_size({"width": _WIDTH, "height": _WIDTH})
        page.goto(report.as_uri())
        page.locator(".statement summary ins").last.click(position={"x": 2, "y": 2})
        height = page.evaluate("Math.ceil(document.body.getBoundingClientRect().height)")
        page.set_viewport_size({"width": _WIDTH, "height": height})
        taken = Image.open(BytesIO(page.screenshot())).convert("RGB")
    taken.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1).save(picture, optimize=True)


if __name__ == "__main__":
    with chromium() as running:
        take(running, Path(sys.argv[1]) if sys.argv[1:] else ROOT / "docs" / "report.png")
