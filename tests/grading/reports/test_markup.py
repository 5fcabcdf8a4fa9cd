import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from fnlab.grading.reports.markup import render_markdown

FRAGMENTS = [
    "$",
    "$$",
    "`",
    "<script>",
    "<img src=x onerror=1>",
    r"\text{",
    r"\href{javascript:1}{",
    "}",
]
FRAGMENTS += [
    "[a](",
    "![a](http://example.invalid/a.png",
    "javascript:1",
    ")",
    '"',
    " ",
    "\n",
    "&lt;",
    "x",
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join))
def test_render_markdown_yields_no_script_or_request(text):
    for tag in BeautifulSoup(render_markdown(text), "html.parser").find_all():
        assert tag.name not in ("script", "img") and "onerror" not in tag.attrs
        assert not tag.get("href", "").startswith("javascript")


@pytest.mark.parametrize(
    "text, expected",
    [
        (r"$\text{<script>}$", "&lt;script&gt;"),
        (r"$\href{javascript:1}{x}$", "<mi>x"),
        (r"$$\begin{pmatrix}1&2\end{pmatrix}$$", "<mtable>"),
        (r"$a_1 * b_1 * c$", "<msub>"),
        (r"`$x$` costs \$5", "<code>$x$</code> costs $5"),
        (r"$x^$", "<code>x^</code>"),
    ],
)
def test_render_markdown_typesets_formula_or_shows_its_source(text, expected):
    assert expected in render_markdown(text) and "href=" not in render_markdown(text)
