"""Reduction of a MIME bundle to an image or plain text, so that no HTML reaches a browser."""

from collections.abc import Mapping
from typing import Any

from fnlab.courseware.execution.html_text import TRUNCATION_MARKER, convert_html_to_text
from fnlab.courseware.execution.protocol import Output, OutputKind
from fnlab.courseware.notebook.images import downscale_image, find_image
from fnlab.courseware.notebook.saved_outputs import join_text

MAX_OUTPUT_COUNT = 50  # per cell
MAX_TEXT_LENGTH = 20_000  # characters per output
MAX_HTML_TEXT_LENGTH = 200_000


def convert_mime_bundle(mime_bundle: Mapping[str, Any]) -> Output:
    """Return the image in `mime_bundle`, or else its most complete text, within the limits."""
    image = find_image(mime_bundle)
    if image:
        return convert_image(*image)
    markdown = join_text(mime_bundle.get("text/markdown"))
    if markdown:
        return Output(OutputKind.TEXT, truncate_text(markdown))
    html_text = convert_html_to_text(join_text(mime_bundle.get("text/html")))
    if html_text:
        return Output(OutputKind.HTML_TEXT, truncate_text(html_text, MAX_HTML_TEXT_LENGTH))
    text = join_text(mime_bundle.get("text/latex")) or join_text(mime_bundle.get("text/plain"))
    if text:
        return Output(OutputKind.TEXT, truncate_text(text))
    return Output(OutputKind.OMITTED, "an output with no text or image")


def convert_image(mime_type: str, content: str) -> Output:
    """Return the image within the size limit, or the reason that it is omitted."""
    try:
        mime_type, content = downscale_image(mime_type, content)
    except ValueError as error:
        return Output(OutputKind.OMITTED, f"an image, as {error}")
    return Output(OutputKind.IMAGE, content, mime_type)


def truncate_text(text: str, max_length: int = MAX_TEXT_LENGTH) -> str:
    """Return at most `max_length` characters, and a marker if `text` is longer.

    Lone surrogates, which cannot be saved as UTF-8, are replaced. The function is idempotent.
    """
    truncated = join_text(text[:max_length])
    if len(text) > max_length:
        return truncated + TRUNCATION_MARKER
    return truncated
