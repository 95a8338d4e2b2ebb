"""After a filter, a jump, Back or a reload, the reader and the focus are where they expect.

These use Selenium, since Playwright cannot drive a distribution's own Firefox.
"""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"needs {names[0]}")


def _chromium(width):
    options = webdriver.ChromeOptions()
    options.binary_location = _program("chromium", "chromium-browser", "google-chrome")
    flags = ["--headless", "--disable-background-networking", "--disable-component-update"]
    for flag in flags + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    driver = webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))
    size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    return driver


def _firefox(width):
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr", "firefox")
    for flag in ("-headless", f"--width={width}", "--height=900"):
        options.add_argument(flag)
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


class Reader:
    def __init__(self, driver):
        self.driver, self.run = driver, driver.execute_script

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def top_of(self, selector):
        return self.run("return arguments[0].getBoundingClientRect().top", self.find(selector))

    def click(self, selector):
        """Bring it to the middle of the screen first, unless it is one of the fixed controls."""
        element = self.find(selector)
        centre = "arguments[0].scrollIntoView({block: 'center'})"
        self.run(f"arguments[0].closest('.switch, nav') || {centre}", element)
        ActionChains(self.driver, duration=0).click(element).perform()

    def choose(self, table):
        Select(self.find("#jump")).select_by_value(table)

    def press(self, *keys, shift=False):
        chain = ActionChains(self.driver)
        chain = chain.key_down(Keys.SHIFT) if shift else chain
        chain.send_keys(*keys).key_up(Keys.SHIFT).perform()
        return self.focus

    @property
    def focus(self):
        return self.run("return document.activeElement.closest('[id]')?.id")

    @property
    def place(self):
        """The position, the filter, the open number, and what has the focus."""
        return self.run(
            """const panel = document.getElementById("detail");
            return [Math.round(scrollY), document.getElementById("only-misses").checked,
                    !panel.hidden && document.getElementById("where").textContent,
                    document.activeElement.textContent.trim().slice(0, 40)]"""
        )

    def arrives_at(self, place):
        WebDriverWait(self.driver, 10, 0.05).until(lambda _: self.place == place, str(place))

    def pause(self):
        """The page saves its place a moment after the reader stops."""
        later = "() => setTimeout(arguments[0], 150)"
        self.driver.execute_async_script(f"requestAnimationFrame({later})")


class ReadersPlace:
    @pytest.fixture(
        scope="class",
        params=[(_chromium, 1280), (_chromium, 390), (_firefox, 1280)],
        ids=["chromium", "phone", "firefox"],
    )
    @classmethod
    def driver(cls, request):
        start, width = request.param
        with start(width) as driver:
            yield driver

    @pytest.fixture
    def reader(self, driver, results):
        driver.get("about:blank")
        driver.get((results / "report.html").as_uri())
        return Reader(driver)

    def test_the_open_number_stays_put_when_the_filter_is_lifted(self, reader):
        reader.choose("1a")
        reader.click("#only-misses")
        reader.click("#table-2b td:is(.unstable, .differs) button")
        before = reader.top_of(".selected")
        reader.click("#only-misses")
        assert reader.top_of(".selected") == pytest.approx(before, abs=2)
        assert reader.place[2].startswith("Table 2b")
        assert reader.press(Keys.TAB, Keys.TAB) == "table-2b"

    def test_the_filter_stays_in_a_table_that_is_half_scrolled_away(self, reader):
        for table in ("2b", "S.1"):
            reader.choose(table)
            reader.run("scrollBy(0, 300)")
            for _ in range(2):
                reader.click("#only-misses")
                under_the_bar = "return document.elementFromPoint(300, 95).closest('section').id"
                assert reader.run(under_the_bar) == f"table-{table}"

    def test_back_and_forward_retrace_a_tile(self, reader):
        reader.click(".map a[href='#table-2b']")
        assert reader.focus == "table-2b" and 0 < reader.top_of("#table-2b") < 120
        reader.run("scrollBy(0, 150)")
        reader.pause()
        at_table = reader.place
        reader.driver.back()
        on_tile = "return document.activeElement.hash == '#table-2b'"
        WebDriverWait(reader.driver, 10, 0.05).until(lambda _: reader.run(on_tile))
        assert 0 < reader.top_of(":focus") < 800
        reader.driver.forward()
        reader.arrives_at(at_table)

    def test_back_and_reload_keep_the_filter_and_the_open_number(self, reader):
        reader.choose("2b")
        reader.click("#only-misses")
        reader.click("#table-2b td:is(.unstable, .differs) button")
        reader.pause()
        place = reader.place
        reader.driver.refresh()
        reader.arrives_at(place)
        reader.choose("S.1")
        assert reader.place[1:3] == [False, False]
        reader.driver.back()
        WebDriverWait(reader.driver, 10, 0.05).until(lambda _: reader.place[:3] == place[:3])

    def test_the_controls_stand_next_to_the_table_being_read(self, reader):
        for _ in range(2):
            reader.choose("S.3")
            assert reader.find("#jump").get_property("value") == ""
            assert 0 < reader.top_of("[id='table-S.3']") < 120
            assert reader.press(Keys.TAB) == "table-S.3"
            position = reader.place[0]
            assert reader.press(Keys.TAB, Keys.TAB, shift=True) == "only-misses"
            assert reader.press(Keys.TAB, Keys.TAB) == "table-S.3"
            assert reader.place[0] == position
            reader.press(Keys.TAB, Keys.TAB, shift=True)
            assert reader.press(Keys.TAB, shift=True) == "table-S.2"

    def test_the_arrow_keys_step_through_the_list_of_tables(self, reader):
        reader.click("nav a[href='#tables']")
        assert reader.press(Keys.TAB, Keys.TAB, *[Keys.DOWN] * 4) == "jump"
        assert reader.press(Keys.TAB) == "table-2b"

    def test_the_panel_closes_when_its_number_has_scrolled_away(self, reader):
        reader.click("#table-2b button")
        assert reader.place[2]
        reader.run("document.getElementById('choices').scrollIntoView()")
        WebDriverWait(reader.driver, 10, 0.05).until(lambda _: not reader.place[2])
