"""One run of the whole workflow: both studies, a grid that the paper lacks, and a user's parts."""

import io
import re
import shlex
import shutil
import subprocess

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from nonignorable.cli.main import main
from nonignorable.pipeline.config import load_yaml
from tests.support import EXAMPLES, configure, nonignorable, reproduce, shard_times
from tests.workflow.readers_place import ReadersPlace

AWKWARD = r"<script>alert(1)</script> 50% & $x_1 \input{y} #1 ~^| ρ ≥ β, σ²"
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
    means, sds = (pd.read_csv(results / f"comparison/{name}.csv") for name in ("ppl", "ppl-sd"))
    assert (len(sds), list(sds), sds["z"].count()) == (324, list(means), 36)
    assert "T3 = y_S − r_2 y_1" in (results / "tables/ppl/S.7.md").read_text()
    audit = pd.read_csv(results / "audit/coverage.csv")
    assert list(audit)[:8] == [*keys[1:-1], "coverage", "mcse", "width"]
    assert len(audit) == 30
    for name in [
        "tables/ppl/S.7.tex",
        "comparison/ppl/S.1.md",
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


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def numbers(results):
    names = ("ppma", "ppl", "ppl-sd")
    return pd.concat(pd.read_csv(results / f"comparison/{name}.csv") for name in names)


@pytest.fixture(params=[1280, 390])
def page(browser, results, request):
    page = browser.new_page(viewport={"width": request.param, "height": 800})
    events = []
    for kind in ("console", "pageerror", "dialog", "request"):
        page.on(kind, lambda event: events.append(str(getattr(event, "url", event))))
    page.goto(address := (results / "report.html").as_uri())
    yield page
    assert [event for event in events if not event.startswith("data:")] == [address]


def bottom_of(locator):
    return (box := locator.bounding_box())["y"] + box["height"]


def test_the_first_screen_of_a_partial_and_failing_run_is_true(page, numbers):
    counts = numbers["verdict"].value_counts()
    assert f"{counts['not-run']:,} published numbers were not run" in page.inner_text(".caveat")
    # The printed generator leaves so few respondents that some bootstraps fail.
    assert page.inner_text("#check.fails").startswith("The check fails")
    first, second = page.locator(".answer").all_inner_texts()
    assert first.startswith("Not in this run: ") and "10 replications" in second
    assert bottom_of(page.locator(".answer").last) < page.locator("#check").bounding_box()["y"]
    assert bottom_of(page.locator(".card").last) < 800
    for verdict in ("explained", "unstable", "differs"):
        tiles = page.locator(f".map [data-verdict={verdict}]").all_inner_texts()
        assert sum(int(text[1:]) for text in tiles) == counts.get(verdict, 0)
    assert page.locator("td.agrees").count() == counts["agrees"]
    assert "Calibrated" in page.inner_text("#table-2b") and "c" in page.inner_text(
        ".map [href$='2b']"
    )
    assert AWKWARD in page.inner_text("#table-my_own-a h4")
    for text in ("Library", "(−4 + 0.5 X + 0.5 Y) / 2", "Biometrics"):
        assert text in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("[...document.links].every(a => document.getElementById(a.hash.slice(1)))")


def test_the_keyboard_path(page):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.evaluate(
            "document.activeElement.id || document.activeElement.closest('section').id"
        )

    page.click("nav >> text=Tables")
    assert press("Tab", "Tab") == "jump"
    assert [press("Tab"), press("Tab")] == ["table-1a", "table-2b"]
    press("ArrowDown", "ArrowDown", "ArrowRight", "Enter")
    assert page.inner_text("#where") == "Table 2b, n = 100, assumed λ = 0, Method = S-PPMA: RMSE"
    found = re.search(
        r"Difference (\S+) / combined error (\S+) gives z = (\S+)\.", page.inner_text("#facts")
    )
    difference, error, z = (float(text.replace("−", "-")) for text in found.groups())
    assert difference / error == pytest.approx(z, abs=0.06)
    press(*["ArrowDown"] * 17)
    assert bottom_of(page.locator(".selected")) <= page.locator("#detail").bounding_box()["y"]
    press(*["ArrowUp"] * 17)
    assert press("Tab", "Enter") == "copy"
    expect(page.locator("#copy")).to_have_text("Copied")
    assert [press("Tab"), press("Escape")] == ["close", "table-2b"]
    assert page.locator("#detail").is_hidden()


def test_every_calibrated_mark_leads_to_its_choice(page):
    row = page.locator("#table-2b tr", has_text="S-PPMA").first
    row.locator("sup a").click()
    assert "1 knot at n = 100" in page.inner_text(":focus")
    page.locator("#table-1a tr", has_text="S-PPMA").first.locator("button").first.click()
    links = page.locator("#rests-on a:visible")
    assert links.all_inner_texts() == ["c1, spline prior", "c2, knots"]
    links.first.click()
    assert "ε = 10⁻⁴" in page.inner_text(":focus")
    assert "0.30, 0.38, 0.16 and 0.16" in page.inner_text("#choice-shares-of-modes")


def test_a_table_that_is_wider_than_the_screen_says_so(page):
    hints = page.locator(".scroll").evaluate_all(
        """frames => frames.map(frame => [frame.scrollWidth > frame.clientWidth + 1,
                                          getComputedStyle(frame, "::before").content])"""
    )
    assert all(is_wide == ("scrolls sideways" in hint) for is_wide, hint in hints)
    assert any(is_wide for is_wide, _ in hints) == (page.viewport_size["width"] < 400)


def test_the_filter_keeps_the_readers_place(page, numbers):
    for name in ("2b", "my_own-a"):
        page.select_option("#jump", name)
        heading = page.locator(f"#table-{name} h4")
        before = heading.bounding_box()["y"]
        page.check("#only-misses")
        assert heading.bounding_box()["y"] == pytest.approx(before, abs=8)
        assert page.locator("td.differs:visible").count() == sum(numbers["verdict"] == "differs")
        assert page.locator("#table-S\\.1").is_hidden()
        assert page.locator("nav").bounding_box()["y"] == 0


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
@pytest.mark.parametrize(("paper", "inches"), [("Letter", 8.5), ("A4", 8.27)])
def test_nothing_is_clipped_or_missing_on_paper(browser, results, numbers, paper, inches):
    def printed():
        pdf = page.pdf(format=paper)
        text = subprocess.check_output(["pdftotext", "-raw", "-", "-"], input=pdf)
        return "".join(text.decode().split())

    page = browser.new_page(viewport={"width": int(96 * (inches - 32 / 25.4)), "height": 900})
    page.goto((results / "report.html").as_uri())
    # On screen, the rows that a reader sees; all must be on paper too.
    rows = [
        "".join(row.split())
        for row in page.locator("table:not(.prose) tbody tr").all_text_contents()
    ]
    page.emulate_media(media="print")
    assert page.evaluate(
        "[...document.querySelectorAll('main *')].every(e => e.getBoundingClientRect().right <= "
        "innerWidth + 1)"
    )
    text = printed()
    assert len(rows) > 100 and [row for row in rows if row not in text] == []
    assert (
        text.count("givesz=")
        == numbers.query("verdict in ['explained', 'unstable', 'differs']")["z"].count()
    )
    assert f"Figure{page.locator('figure').count()}." in text and "isfiltered" not in text
    page.evaluate("document.getElementById('only-misses').click()")
    assert "isfiltered" in printed()


def test_the_rerun_command_prints_its_cell_beside_print(browser, results):
    page = browser.new_page()
    page.goto((results / "report.html").as_uri())
    page.locator("#table-2b tr", has_text="S-PPMA").locator("button").first.click()
    before = shard_times(results.parent)
    printed = nonignorable(results.parent, *shlex.split(page.inner_text("#command"))[1:])
    assert "Table 2b beside the published numbers" in printed and "Seed 3" in printed
    # The paper's methods, and the user's.
    assert len(before.items() - shard_times(results.parent).items()) == 2


def test_show_gives_the_sds_and_takes_the_supplements_labels(results, monkeypatch, capfd):
    def shown(*words):
        assert main(["show", *words, "--format", "csv"]) == 0
        return pd.read_csv(io.StringIO(capfd.readouterr().out))

    monkeypatch.chdir(results.parent)
    assert set(shown("2b", "--n", "100", "--model", "s-bnpm")["method"]) == {"S-PPMA"}
    sds = shown("S.7", "--model", "MM1").query("measure == 'gof_sd'")
    assert sds["published"].tolist() == [68.1, 19.0, 47.3, 32332] and sds["z"].notna().all()


class TestTheReadersPlace(ReadersPlace):
    """They are collected here, so that they share this module's run of the workflow."""
