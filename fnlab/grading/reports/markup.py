"""Rendering an instructor's Markdown and formulas as HTML that contains no script."""

import html
import re
from xml.etree import ElementTree

import mistune
from markupsafe import Markup

# As in Jupyter, a dollar sign in code or after a backslash starts no formula.
FORMULA = re.compile(r"(?s)(`+).*?\1|\\\$|\$\$(?P<block>.+?)\$\$|\$(?P<inline>[^$\n]+?)\$")
SAFE_ATTRIBUTE = re.compile(
    r"display|math(variant|size)|stretchy|fence|form|accent|\w+align|linethickness"
)
PLACEHOLDER = "\ue000"  # a private-use character, which replaces a formula while Markdown is parsed
PLACEHOLDER_IN_TAG = re.compile(f"{PLACEHOLDER}|%EE%80%80")  # it is percent-encoded in a URL


class _ImageAsLinkRenderer(mistune.HTMLRenderer):
    """Renders an image as a link, so that opening the page makes no request."""

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return self.link(text or "image", url)


_convert_markdown = mistune.create_markdown(
    renderer=_ImageAsLinkRenderer(escape=True), plugins=["strikethrough", "table"], hard_wrap=True
)


def render_markdown(text: str) -> Markup:
    """Return the text as HTML, with formulas as MathML and HTML tags escaped.

    >>> print(render_markdown("*So* $x$ <b>"), end="")
    <p><em>So</em> <math display="inline" alttext="x"><mrow><mi>x</mi></mrow></math> &lt;b&gt;</p>
    """
    formulas = []

    def extract_formula(match: re.Match[str]) -> str:
        if match.lastgroup not in ("block", "inline"):
            return match[0]
        formulas.append(_convert_to_mathml(match[match.lastgroup], match.lastgroup))
        return PLACEHOLDER

    markdown = FORMULA.sub(extract_formula, text.replace(PLACEHOLDER, ""))
    page = str(_convert_markdown(markdown))
    remaining_formulas = iter(formulas)

    def restore_formula(match: re.Match[str]) -> str:
        if match[0] == PLACEHOLDER:
            return next(remaining_formulas, "")
        for _ in PLACEHOLDER_IN_TAG.finditer(match[0]):  # a formula inside a tag is dropped
            next(remaining_formulas, "")
        return match[0].replace(PLACEHOLDER, "")

    return Markup(re.sub(f"<[^>]*>|{PLACEHOLDER}", restore_formula, page))


def _convert_to_mathml(latex: str, display: str) -> str:
    from latex2mathml.converter import convert_to_element

    try:
        tree = convert_to_element(latex, display=display)
    except Exception:  # the converter's exceptions have no common base class
        return f"<code>{html.escape(latex)}</code>"
    for element in tree.iter():
        element.text = element.text and html.unescape(element.text)  # `tostring` escapes it again
        element.attrib = {
            name: value for name, value in element.attrib.items() if SAFE_ATTRIBUTE.fullmatch(name)
        }
    tree.set("alttext", latex)  # for JupyterLab, which strips MathML but typesets TeX
    return ElementTree.tostring(tree, encoding="unicode")
