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
from nonignorable.pipeline.outputs import departures
from nonignorable.presentation.latex import escaped
from tests import headline
from tests.support import DEFAULTS, EXAMPLES, configure, reproduce, shard_times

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
    # Another installation, which the report's commands must not name.
    (other := folder / ".venv/bin/nonignorable").parent.mkdir(parents=True)
    other.write_text("#!/bin/sh\nexit 1\n")
    other.chmod(0o755)
    reproduce(folder, "audit", "--config", "seed=3")
    reproduce(folder, "--config", "seed=3")
    return folder / "results"


def test_the_stamp_lists_every_file_that_is_derived_from_shards(results):
    reproduce(results.parent, "results/comparison/ppma/1a.md", "--config", "seed=3")
    (stamp,) = (results / "stamps/run").iterdir()
    found = {path.relative_to(results) for path in results.rglob("[!.]*") if path.is_file()}
    others = ("shards", "logs", "stamps", "superseded", "settings.yaml")
    derived = {path.as_posix() for path in found if path.parts[0] not in others}
    assert "comparison/ppma/1a.md" in derived and derived <= set(stamp.read_text().splitlines())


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
    assert len(audit) == 40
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
    assert done.returncode == 0 and b"Overfull" not in done.stdout, done.stdout[-1000:]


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
    assert press("Tab") == "only-misses"
    assert [press("Tab", "Tab"), press("Tab")] == ["table-1a", "table-2b"]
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
    assert "1 knot at n = 100" in page.inner_text(":target")
    page.locator("#table-1a tr", has_text="S-PPMA").first.locator("button").first.click()
    links = page.locator("#rests-on a:visible")
    assert links.all_inner_texts() == ["c1, spline prior", "c2, knots"]
    links.first.click()
    assert "ε = 10⁻⁴" in page.inner_text(":target")
    assert "0.30, 0.38, 0.16 and 0.16" in page.inner_text("#choice-shares-of-modes")


def test_a_table_that_is_wider_than_the_screen_says_so(page):
    hints = page.locator(".scroll").evaluate_all(
        """frames => frames.map(frame => [frame.scrollWidth > frame.clientWidth + 1,
                                          getComputedStyle(frame, "::before").content])"""
    )
    assert all(is_wide == ("scrolls sideways" in hint) for is_wide, hint in hints)
    assert any(is_wide for is_wide, _ in hints) == (page.viewport_size["width"] < 400)


def top_of(locator):
    return locator.evaluate("element => element.getBoundingClientRect().top")


def to_the_middle(locator):
    locator.evaluate("element => element.scrollIntoView({block: 'center'})")
    return top_of(locator)


def toggle_the_filter(page):
    """Click where the box is, since Playwright would scroll to it first."""
    box = page.locator("#only-misses").bounding_box()
    page.mouse.click(box["x"] + 4, box["y"] + 4)


def test_a_miss_in_the_middle_of_the_screen_stays_there_through_the_filter(page, numbers):
    miss = page.locator("#table-2b td:is(.unstable, .differs)").last
    before = to_the_middle(miss)
    toggle_the_filter(page)
    assert top_of(miss) == pytest.approx(before, abs=2)
    assert page.locator("td.differs:visible").count() == sum(numbers["verdict"] == "differs")
    assert page.locator("#table-S\\.1").is_hidden()
    toggle_the_filter(page)
    assert top_of(miss) == pytest.approx(before, abs=2)


def test_lifting_the_filter_returns_to_a_row_that_it_hid(page):
    row = page.locator("#table-my_own-a tbody tr").nth(5)
    before = to_the_middle(row)
    toggle_the_filter(page)
    assert row.is_hidden()
    toggle_the_filter(page)
    assert top_of(row) == pytest.approx(before, abs=2)


def test_the_open_number_stays_put_when_the_filter_is_lifted_by_keyboard(page):
    to_the_middle(page.locator("#table-1a"))
    toggle_the_filter(page)
    page.locator("#table-2b td:is(.unstable, .differs) button").first.click()
    before = top_of(page.locator(".selected"))
    page.keyboard.press("f")
    assert not page.is_checked("#only-misses")
    assert top_of(page.locator(".selected")) == pytest.approx(before, abs=2)


def test_a_jump_shows_a_filtered_table_and_back_returns(page):
    miss = page.locator("#table-2b td:is(.unstable, .differs)").last
    to_the_middle(miss)
    toggle_the_filter(page)
    page.locator("#jump summary").evaluate("summary => summary.click()")
    before = page.evaluate("scrollY")
    page.locator("#jump a[href='#table-S.1']").evaluate("link => link.click()")
    assert 0 < top_of(page.locator("[id='table-S.1']")) < 120
    assert page.locator("#jump .map").is_hidden()
    page.go_back()
    page.wait_for_function(f"Math.abs(scrollY - {before}) < 2")


def test_the_panel_closes_when_its_number_has_scrolled_away(page):
    page.locator("#table-2b button").first.click()
    expect(page.locator("#detail")).to_be_visible()
    to_the_middle(page.locator("#provenance"))
    expect(page.locator("#detail")).to_be_hidden()


def test_a_long_table_keeps_its_headings_in_view(page):
    page.locator("#table-1a tbody tr").nth(5).evaluate("row => row.scrollIntoView()")
    assert top_of(page.locator("#table-1a tbody")) < 0
    assert top_of(page.locator("#table-1a thead")) == pytest.approx(
        bottom_of(page.locator(".switch")), abs=2
    )


def test_the_page_says_what_its_numbers_rest_on(page, numbers):
    text = page.inner_text("main")
    assert "Some of the published numbers were simulated" in text and "Reconstructed" in text
    listed = numbers.query("listed == listed and verdict != 'not-run'")
    assert page.locator("button.pair", has_text="‡").count() == len(listed) > 0
    assert page.locator("#listed + table a").count() == len(listed)
    assert page.locator(".map [href='#table-S.7'] sup").count() == 1
    assert page.locator("[id='table-S.7'] tbody [href='#choice-shares-of-modes']").count() == 4


@pytest.mark.parametrize(
    ("table", "present", "absent"),
    [
        ("ppma/1a", ["s/√n", "ε = 0.0001"], ["slope fixed", "deleted by a formula"]),
        # This run has the printed generator, and scenario 2 divides by the respondents.
        ("ppma/2b", ["ε = 0.0001"], ["s/√n", "deleted by a formula"]),
        ("ppma/my_own-a", [], ["s/√n", "slope fixed"]),
        ("ppl/S.2", ["not to its records"], ["reconstructed"]),
        ("ppl/S.3", ["reconstructed", "chains held in one"], ["rounded"]),
        ("ppl/S.7", ["reconstructed", "on purpose"], []),
        ("ppl/MM1-n70", ["reconstructed"], ["on purpose"]),
    ],
)
def test_an_exported_table_names_its_departures(results, table, present, absent):
    for ending in ("md", "tex", "mcse.tex"):
        caption = (results / f"tables/{table}.{ending}").read_text()
        spelt = str if ending == "md" else escaped
        assert [text for text in present + absent if spelt(text) in caption] == present


def test_a_calibrated_generator_is_named_in_its_tables_caption():
    rows = pd.DataFrame({"table": ["2b"], "method": ["CC"]})
    (text,) = departures(rows, {}, DEFAULTS)
    assert "calibrated to the published table" in text


def test_the_readmes_counts_are_held_to_a_run(results):
    readme = headline.README.read_text()
    assert len(headline.faults(readme, results)) >= 8
    agreeing = sum(pd.read_csv(results / "comparison/ppma.csv")["verdict"] == "agrees")
    mended = re.sub(r"(\(PPMA\) \| \*\*)[\d,]+", rf"\g<1>{agreeing}", readme)
    assert len(headline.faults(mended, results)) == len(headline.faults(readme, results)) - 1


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
    command = shlex.split(page.inner_text("#command"))
    printed = subprocess.check_output(command, cwd=results.parent, text=True)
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
