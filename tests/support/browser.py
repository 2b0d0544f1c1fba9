"""Real Chromium for tests. Import both fixtures: `from tests.support.browser import chromium, page`."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
PHONE = {"width": 360, "height": 740}


# Playwright's event loop lasts as long as this fixture, and would break other modules' asyncio.
@pytest.fixture(scope="module")
def chromium():
    """The browser that is on PATH. Without one, the test is skipped."""
    path = next(filter(None, map(shutil.which, NAMES)), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """A fresh tab. An uncaught script error fails the test."""
    faults = []
    with chromium.new_context() as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: faults.append(error))
        yield tab
    assert not faults


def has_horizontal_overflow(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
