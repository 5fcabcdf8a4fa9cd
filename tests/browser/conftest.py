"""JupyterLab on loopback, and headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.lab import TIMEOUT_MS, LabServer
from tests.course import ROOT, copy_course, skip


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return copy_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module")
def server(course, tmp_path_factory):
    """Serve a copy of the course, and return a function from a path to its URL."""
    for name in ("notebooks", ".handout"):
        shutil.copytree(ROOT / name, course / name)
    with LabServer(course, tmp_path_factory.mktemp("jupyter")) as lab_server:
        yield lab_server.get_url


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if not chromium:
        skip("Chromium is not on PATH; install it, or name it in $CHROMIUM")
    with sync_playwright() as playwright:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=chromium, args=[loopback_only])
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1400, "height": 1000}) as context:
        page = context.new_page()
        page.set_default_timeout(TIMEOUT_MS)
        yield page
