"""`python -m tests.report_figures` takes the README's pictures from a full run in results/."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support import ROOT

if __name__ == "__main__":
    results = Path(sys.argv[1] if sys.argv[1:] else "results").resolve()
    shutil.copy(results / "figures/z-scores.png", ROOT / "docs/figures")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 720})
        page.goto((results / "report.html").as_uri())
        page.screenshot(path=ROOT / "docs/figures/report.png")
