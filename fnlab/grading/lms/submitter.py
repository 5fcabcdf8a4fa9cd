"""The author of an upload as a download identifies them, and the rules for comparing names."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache


class Layout(StrEnum):
    """The naming convention of a download. The values are those of `--layout`."""

    CANVAS = "canvas"
    CANVAS_ANONYMOUS = "canvas-anonymous"
    MOODLE = "moodle"
    BLACKBOARD = "blackboard"
    BRIGHTSPACE = "brightspace"
    NBGRADER = "nbgrader"
    FOLDERS = "folders"
    FILES = "files"


@dataclass(frozen=True)
class Submitter:
    """A student or a group, as identified by the paths in one download.

    Attributes:
        layout: The naming convention of this submitter's paths.
        name: Unique within the download, such as "quillmara_4101".
        person: The student's or group's name without the id, such as "quillmara".
        lms_id: Canvas's user id or anonymous id, Moodle's participant number or group id,
            Brightspace's user id, or Blackboard's TITLE_LOGIN prefix.
        login: The login in Blackboard's receipt.
        attachments: Canvas's file names by attachment id, newest first.
    """

    layout: Layout
    name: str
    person: str
    lms_id: str = ""
    login: str = ""
    attachments: dict[str, str] = field(default_factory=dict, hash=False)


@cache
def normalize_name(name: str) -> str:
    """Return `name` case-folded, with only its letters, combining characters and digits."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(character for character in folded if unicodedata.category(character)[0] in "LMN")


def split_name(name: str) -> tuple[str, str]:
    """Return the first name and the last name in "Last, First" or "First Last"."""
    name = " ".join(name.split())  # including no-break spaces
    if "," in name:
        last_name, _, first_name = name.partition(",")
    else:
        first_name, _, last_name = name.rpartition(" ")
    return first_name.strip(), last_name.strip()


def normalize_full_names(first_name: str, last_name: str) -> set[str]:
    """Return the normalized full name in both orders, or an empty set if there is no name."""
    return {normalize_name(first_name + last_name), normalize_name(last_name + first_name)} - {""}


def matches_name(
    text: str, lms_id: str, first_name: str, last_name: str, handles: Iterable[str]
) -> bool:
    """Return True if `text`, the name of a file or directory, denotes this person.

    It must equal `lms_id` or one of `handles` (logins, e-mail addresses, other ids) except for
    case, or normalize to the full name, in either order and optionally followed by `lms_id`.
    """
    identifiers = {identifier.casefold() for identifier in (lms_id, *handles) if identifier}
    if text.casefold() in identifiers:
        return True
    return any(
        normalize_name(text) in (full_name, full_name + lms_id)
        for full_name in normalize_full_names(first_name, last_name)
    )
