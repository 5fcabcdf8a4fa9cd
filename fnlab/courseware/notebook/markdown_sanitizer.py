"""Sanitizing a student's Markdown for display: HTML tags become text, and images are embedded."""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

from fnlab.courseware.notebook.images import downscale_image, find_image

IMAGE_TAG_PATTERN = r"""(?i)<img\s[^<>]*?src\s*=\s*(["'])([^<>]*?)\1[^<>]*>"""
FILE_IMAGE_PATTERN = r"!\[[^\[\]]*\]\((?!\s*<?(?:attachment:|data:|https?:))([^()]*)\)"

# Hashes of the sanitized source and attachments decide whether a manual grade is stale. These
# values, and all other text that this module writes into a cell, must not change.
MISSING_IMAGE_TEMPLATE = "*[A picture is missing here: {}.]*"
ATTACHMENT_NAME_TEMPLATE = "picture-{}"
IMAGE_TAG_REPLACEMENT = r"![picture](\2)"


def sanitize_markdown(source: str, attachments: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """Return the sanitized source and the attachments that it references, renamed by number.

    A notice is added for each image that cannot be displayed. The function is idempotent.
    """
    names_by_encoding = _index_by_url_encoding(attachments)
    urls_by_name: dict[str, str] = {}
    sanitized_attachments: dict[str, Any] = {}
    notices = []

    def embed_attachment(name: str) -> str:
        try:
            image = find_image(attachments.get(name))
            if image is None:
                raise ValueError("it is not in the notebook")
            mime_type, content = downscale_image(*image)
        except ValueError as error:
            notices.append(MISSING_IMAGE_TEMPLATE.format(error))
            return "#missing"
        new_name = ATTACHMENT_NAME_TEMPLATE.format(len(sanitized_attachments) + 1)
        sanitized_attachments[new_name] = {mime_type: content}
        return f"attachment:{new_name}"

    def replace_url(match: re.Match[str]) -> str:
        name = names_by_encoding.get(match[2], match[2])
        if name not in urls_by_name:
            urls_by_name[name] = embed_attachment(name)
        return urls_by_name[name]

    external_file_notice = MISSING_IMAGE_TEMPLATE.format("it is a file outside the notebook")
    source = re.sub(IMAGE_TAG_PATTERN, IMAGE_TAG_REPLACEMENT, source)
    source = re.sub(FILE_IMAGE_PATTERN, external_file_notice, source)
    source = re.sub(_build_attachment_pattern(names_by_encoding), replace_url, source)
    # formgrader renders raw HTML. A space after "<" disables a tag, and keeps i<j valid in LaTeX.
    source = re.sub(r"<(?=[A-Za-z/!?])", "< ", source)
    return "\n\n".join([source, *notices]), sanitized_attachments


def has_missing_image(source: str) -> bool:
    """Return True if `sanitize_markdown` added a missing-image notice to `source`."""
    return MISSING_IMAGE_TEMPLATE.partition("{")[0] in source


def _index_by_url_encoding(names: Iterable[str]) -> dict[str, str]:
    """Map each encoding of an attachment name that editors write in a URL to that name."""
    return {
        encoding: name
        for name in names
        for encoding in (name, name.replace(" ", "%20"), quote(name), quote(name, safe="()!*'"))
    }


def _build_attachment_pattern(names: Iterable[str]) -> str:
    """Return a pattern for an attachment URL, whose group 2 is the name.

    `names` are tried first, longest first, because they may contain spaces and parentheses.
    """
    alternatives = "".join(f"{re.escape(name)}|" for name in sorted(names, key=len, reverse=True))
    return rf"(<)?attachment:({alternatives}[^\s)>]+)(?(1)>|(?![^\s)]))"
