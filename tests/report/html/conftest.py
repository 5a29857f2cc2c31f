import os
import shutil
import sys

import pytest
from selenium import webdriver

from stallscope_sim.cli import main

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1200,900"
)


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    driver = shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in (*FLAGS.split(), f"--user-data-dir={tmp_path_factory.mktemp('browser')}", *["--no-sandbox"] * is_root):
        options.add_argument(flag)
    # With both paths given, Selenium downloads nothing.
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


class Page:
    def __init__(self, browser, path, script=True):
        self.browser, self.size, self.source = browser, path.stat().st_size, path.read_text(encoding="utf-8")
        self.emulate("light")
        browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not script})
        browser.get(path.as_uri())
        assert browser.get_log("browser") == []
        assert self.each("link, img, iframe, object, [src], [href]:not([href^='#'])") == []
        assert len(self.each("script:not([type='application/json'])")) == 1
        assert len(ids := self.each("[id]", "e.id")) == len(set(ids))
        assert all(self.each("[href]", "!!document.getElementById(e.getAttribute('href').slice(1))"))
        assert browser.execute_script("const e = document.documentElement; return e.scrollWidth <= e.clientWidth")

    def emulate(self, scheme, media="screen"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media, "features": features})

    def each(self, selector, expression="e.textContent"):
        script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
        return self.browser.execute_script(script, selector)

    def rows(self, selector):
        return self.each(selector, "[...e.cells].map(cell => cell.innerText.trim())")

    def shown(self, selector, expression="e.textContent"):
        found = self.each(selector, f"e.checkVisibility() ? [{expression}] : []")
        return [each[0] for each in found if each]

    def find(self, selector, text=None):
        """The first such element that is shown and has this text."""
        matches = "e.checkVisibility() && (arguments[1] === null || e.textContent === arguments[1])"
        script = f"return [...document.querySelectorAll(arguments[0])].find(e => {matches})"
        return self.browser.execute_script(script, selector, text)

    def click(self, selector, text=None):
        self.find(selector, text).click()
        assert self.browser.get_log("browser") == []


@pytest.fixture
def open_page(browser):
    return lambda path, **options: Page(browser, path, **options)


@pytest.fixture
def page_of(open_page, tmp_path, monkeypatch):
    """Runs `stallscope` with --html, and opens the page."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*argv, status=0):
        assert main([*map(str, argv), "--html", "page.html"]) == status
        return open_page(tmp_path / "page.html")

    return run
