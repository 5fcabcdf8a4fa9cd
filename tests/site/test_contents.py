"""What the site's files hold, and what they must not."""

import json
import math
import re
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

from tests.course import LESSONS, ROOT, UNITS, read_lesson, read_source_notebook
from tests.site.conftest import SITE

pytestmark = pytest.mark.site


@cache
def parsed(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


@cache
def anchors(path):
    return {tag["id"] for tag in parsed(path).select("[id]")}


def letters(text):
    return re.sub(r"[\W_]", "", text)


def test_every_link_leads_somewhere_within_the_site():
    broken, count = [], 0
    for page in SITE.rglob("*.html"):
        for tag in parsed(page).select("a[href], link[href], [src]"):
            link = urlsplit(tag.get("href") or tag["src"])
            if link.scheme and tag.name == "a":
                continue
            target = (page.parent / unquote(link.path)).resolve() if link.path else page
            found = not link.netloc and target.is_relative_to(SITE) and target.is_file()
            if not found or (link.fragment and unquote(link.fragment) not in anchors(target)):
                broken.append((page.name, link.geturl()))
            count += 1
    assert broken == [] and count > 1000


def test_it_is_light_and_has_no_data_file():
    files = [path for path in SITE.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 100e6
    kinds = {".html", ".css", ".js", ".map", ".txt", ".webp", ".png", ".svg", ".ipynb", ".inv", ""}
    assert {path.suffix for path in files} <= kinds
    assert all(".LICENSE" in path.name for path in files if path.suffix == ".txt")
    for notebook in SITE.rglob("*.ipynb"):
        blank = ROOT / ".handout" / notebook.relative_to(SITE)
        assert notebook.read_bytes() == blank.read_bytes()


def test_it_has_no_solution_hidden_test_or_marking_scheme():
    site = "".join(letters(parsed(page).get_text()) for page in SITE.rglob("*.html"))
    for unit in UNITS:
        secrets = []
        for cell in read_source_notebook(unit).cells:
            if cell.cell_type == "markdown" and cell.metadata.get("nbgrader", {}).get("solution"):
                secrets += cell.source.split("\n\n")
            secrets += re.findall(r"### BEGIN [A-Z ]+\n(.*?)### END", cell.source, re.S)
        long = [secret for secret in map(letters, secrets) if len(secret) > 60]
        assert long and [secret for secret in long if secret in site] == []
    assert letters(read_source_notebook(unit).cells[0].source.splitlines()[0]) in site


@pytest.mark.parametrize("name", LESSONS)
def test_every_frame_is_there_and_p_keeps_its_stops(name):
    page = parsed(SITE / "notebooks" / f"{name}.html")
    assert all(image["alt"] for image in page.select("article img"))
    for slider in page.select(".slider"):
        stops = {c.span.text: json.loads(c.input["data-stops"]) for c in slider.select("label")}
        frames = SITE.glob(slider["data-frames"].removeprefix("../") + "-*.webp")
        assert len(list(frames)) == math.prod(map(len, stops.values()))
    if any("p=range(101)" in cell.source for cell in read_lesson(name).cells):
        assert stops["p"] == list(map(str, range(101)))


def test_simulated_data_are_announced_on_every_page_or_there_are_none():
    lessons = [parsed(SITE / "notebooks" / f"{name}.html") for name in LESSONS]
    simulated = any(
        "SIMULATED DATA" in out.text for page in lessons for out in page.select(".output")
    )
    assert simulated == bool(parsed(SITE / "index.html").select(".announcement"))
