"""One run of the whole workflow: both studies, a grid that the paper lacks, and a user's parts."""

import shlex
import shutil
import subprocess

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from nonignorable.pipeline.config import load_yaml
from tests.support import EXAMPLES, configure, nonignorable, reproduce, shard_times

AWKWARD = r"<script>alert(1)</script> 50% & $x_1 \input{y} #1 ~^|"
CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    shutil.copytree(EXAMPLES, folder / "examples")
    own = load_yaml(EXAMPLES / "own.yaml")["ppma"]
    own["scenarios"] = {"my_own": own["scenarios"]["skewed"] | {"description": AWKWARD}}
    own |= {"designs": ["1A", "2B", "my_own-A"], "sample_sizes": [100, 250], "lambdas": [0, 0.5]}
    growth = {"fits": 2}
    ppl = {"truths": ["MM1"], "sample_sizes": [50, 70], "draws": 400, "growth_hormone": growth}
    configure(folder, {"replications": 10, "generators": "printed", "ppma": own, "ppl": ppl})
    reproduce(folder, "audit", "--config", "seed=3")
    reproduce(folder, "--config", "seed=3")
    return folder / "results"


def test_the_documented_files_and_columns_are_written(results):
    numbers = pd.read_csv(results / "comparison/ppma.csv", dtype=str)
    keys = ["table", "scenario", "mechanism", "n", "lambda_a", "method", "measure"]
    values = ["published", "reproduced", "mcse", "z", "replications", "failed", "verdict", "note"]
    assert list(numbers)[:15] == keys + values
    new = numbers.query(
        "n == '250' or lambda_a == '0.5' or method == 'weighting' or table == 'my_own-a'"
    )
    assert set(new["verdict"]) == {"unpublished"}
    assert set(numbers.query("n == '400'")["verdict"]) == {"not-run"}
    assert numbers["published"].count() == 2104
    audit = pd.read_csv(results / "audit/coverage.csv")
    assert list(audit)[:8] == [*keys[1:-1], "coverage", "mcse", "width"]
    assert len(audit) == 30
    for name in [
        "tables/ppl/S.7.tex",
        "tables/ppl/MM1-n70.md",
        "figures/zip-n250.pdf",
        "comparison/summary.md",
    ]:
        assert (results / name).stat().st_size > 0


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_latex_table_compiles(results, tmp_path):
    tables = "\\clearpage\n".join(
        path.read_text() for path in sorted(results.glob("tables/*/*.tex"))
    )
    assert r"50\% \& \$x\_1 \textbackslash{}input\{y\}" in tables
    (tmp_path / "all.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{tables}\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "all"],
        cwd=tmp_path,
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == 0, done.stdout[-1000:]


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
@pytest.mark.parametrize("width", [1280, 375])
def test_the_report_in_a_browser(results, width):
    numbers = pd.concat(
        pd.read_csv(results / f"comparison/{study}.csv") for study in ("ppma", "ppl")
    )
    counts = numbers["verdict"].value_counts()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": width, "height": 800})
        events = []
        for kind in ("console", "pageerror", "dialog", "request"):
            page.on(kind, lambda event: events.append(getattr(event, "url", event)))
        page.goto((results / "report.html").as_uri())

        assert f"{counts['not-run']:,} published numbers were not run" in page.inner_text(".caveat")
        assert AWKWARD in page.inner_text("#table-my_own-a h4")
        assert page.locator("td.agrees").count() == counts["agrees"]
        assert page.locator("td.differs").first.inner_text().startswith("≠")
        assert "Library" in page.inner_text("main")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate(
            "[...document.links].every(a => document.getElementById(a.hash.slice(1)))"
        )

        page.check("#only-misses")
        assert page.locator("td.differs:visible").count() == counts["differs"]
        assert page.locator("#table-my_own-a").is_hidden()
        page.click(".map a[href='#table-my_own-a']")
        assert page.locator("#table-my_own-a").is_visible()

        page.locator("#table-2b td.differs button").first.click()
        assert "Monte Carlo error" in page.inner_text("#facts")
        command = shlex.split(page.inner_text("#command"))
        assert [event for event in events if not str(event).startswith("data:")] == [
            page.url.partition("#")[0]
        ]

    before = shard_times(results.parent)
    printed = nonignorable(results.parent, *command[1:])
    assert "Table 2b beside print" in printed and "Seed 3" in printed
    assert 1 <= len(before.items() - shard_times(results.parent).items()) <= 3
