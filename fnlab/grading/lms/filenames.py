"""Parsing the file and directory names in each LMS's download."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from fnlab.courseware.errors import UserError
from fnlab.grading.lms.roster import Roster
from fnlab.grading.lms.submitter import Layout
from fnlab.grading.submissions.archive_reader import Entry

_CANVAS_FILE = r"_((?P<attachment_id>[1-9]\d{0,18})_.+|(text|link)\.html)"
_CANVAS_SUFFIX = rf"_(?P<late>(?i:late)_)?(?P<id>[1-9]\d{{0,18}}){_CANVAS_FILE}"

# Layout detection breaks a tie by this order, so the most specific pattern is first.
NAME_PATTERNS = {
    Layout.MOODLE: re.compile(
        r"(?P<person>.*?)(_(?P<id>\d+))?_assignsubmission_(?P<plugin>[a-z]*).*"
    ),
    Layout.BLACKBOARD: re.compile(
        r"(?P<id>.+?_.+?)_attempt_(?P<time>\d{4}(-\d\d){5})(_.+|(?P<receipt>\.txt))"
    ),
    Layout.BRIGHTSPACE: re.compile(
        r"(?P<id>\d+)-\d+ - (?P<person>.+?) - (?P<time>[^-]*\d{4}[^-]*?)( - .+)?"
    ),
    Layout.CANVAS_ANONYMOUS: re.compile(
        rf"(?P<late>LATE_)?(?P<person>anon)_(?P<id>[^\W_]{{5}}){_CANVAS_FILE}"
    ),
    Layout.CANVAS: re.compile(rf"(?P<person>.*?){_CANVAS_SUFFIX}"),
}
TIME_FORMATS = ("%Y-%m-%d-%H-%M-%S", "%b %d, %Y %I%M %p")  # Blackboard's and Brightspace's
MAX_UNIT_NUMBER = 99
MAX_GROUP_NUMBER = 999


@dataclass(frozen=True)
class ParsedName:
    """The fields of a file or directory name. A field that the layout lacks is empty."""

    text: str
    person: str
    lms_id: str
    attachment_id: str
    is_late: bool
    submitted_at: datetime | None
    is_receipt: bool  # Blackboard's description of an attempt
    plugin: str  # Moodle's submission type: "file" or "onlinetext"


NamedEntry = tuple[Entry, ParsedName]


def parse_name(layout: Layout, entry: Entry) -> ParsedName | None:
    """Return the fields in the entry's path, or None if it does not follow `layout`."""
    if layout not in NAME_PATTERNS:
        return None
    if layout in (Layout.MOODLE, Layout.BRIGHTSPACE):
        parts = entry.parts
    elif entry.file:
        parts = entry.parts[-1:]
    else:
        return None
    for part in parts:
        match = NAME_PATTERNS[layout].fullmatch(part)
        if match:
            return _build_parsed_name(match)
    return None


def has_lms_name(entry: Entry) -> bool:
    """Return True if the entry's path follows any LMS's layout."""
    return any(parse_name(layout, entry) for layout in NAME_PATTERNS)


def parse_names(layout: Layout, entries: list[Entry], roster: Roster | None) -> list[NamedEntry]:
    """Return the entries that follow `layout`, each with its fields."""
    named_entries = []
    for entry in entries:
        name = parse_name(layout, entry)
        if name:
            named_entries.append((entry, name))
    if layout == Layout.CANVAS:
        return _resolve_group_names(named_entries, roster)
    return named_entries


def _resolve_group_names(
    named_entries: list[NamedEntry], roster: Roster | None
) -> list[NamedEntry]:
    """Select one parse of each Canvas name that has two, or raise a UserError.

    team_1_4101_9001_hw.ipynb is from the group Team_1 with user id 4101, or is the file
    9001_hw.ipynb from user id 1. A Canvas roster decides. Otherwise the name is refused if the
    first number is at most MAX_GROUP_NUMBER, or if its prefix recurs with another number.
    """
    group_names = [_parse_as_numbered_group(name) for _, name in named_entries]
    numbers_by_prefix = defaultdict(set)
    for (_, name), group_name in zip(named_entries, group_names, strict=True):
        if group_name:
            numbers_by_prefix[name.person].add(name.lms_id)

    resolved = []
    for (entry, name), group_name in zip(named_entries, group_names, strict=True):
        if group_name is None:
            resolved.append((entry, name))
            continue
        selected = _select_by_roster(name, group_name, roster)
        is_prefix_shared = len(numbers_by_prefix[name.person]) > 1
        if selected is None and (int(name.lms_id) <= MAX_GROUP_NUMBER or is_prefix_shared):
            raise UserError(
                f"{entry.path} is ambiguous: it is from Canvas user {name.lms_id}, or from the "
                f"group {group_name.person} with user {group_name.lms_id}. Pass --roster with a "
                "Canvas gradebook that lists that user, or --layout files if the file is not from "
                "Canvas."
            )
        resolved.append((entry, selected or name))
    return resolved


def _parse_as_numbered_group(name: ParsedName) -> ParsedName | None:
    """Parse a Canvas name again, with its first number as the end of a group's name."""
    prefix = re.escape(f"{name.person}_{name.lms_id}")
    match = re.fullmatch(rf"(?P<person>{prefix}){_CANVAS_SUFFIX}", name.text)
    if match is None:
        return None
    attachment_id = match["attachment_id"]
    if attachment_id and int(attachment_id) <= min(MAX_UNIT_NUMBER, int(match["id"])):
        return None  # the number starts the student's own file name, as in 12_sampling.ipynb
    return _build_parsed_name(match)


def _select_by_roster(
    name: ParsedName, group_name: ParsedName, roster: Roster | None
) -> ParsedName | None:
    if roster is None or roster.system != Layout.CANVAS:
        return None
    if roster.has_student(name.lms_id, name.person):
        return name
    if roster.get_row(group_name.lms_id):
        return group_name
    if roster.get_row(name.lms_id):
        return name
    return None


def _build_parsed_name(match: re.Match[str]) -> ParsedName:
    groups = defaultdict(str, match.groupdict(""))
    return ParsedName(
        text=match[0],
        person=groups["person"],
        lms_id=groups["id"],
        attachment_id=groups["attachment_id"],
        is_late=bool(groups["late"]),
        submitted_at=_parse_time(groups["time"]) if groups["time"] else None,
        is_receipt=bool(groups["receipt"]),
        plugin=groups["plugin"],
    )


def _parse_time(text: str) -> datetime | None:
    """Return the time, or None if it is in none of TIME_FORMATS, as a localized date is."""
    padded_text = re.sub(r" (\d{3} [AP]M)", r" 0\1", text)
    for time_format in TIME_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(padded_text, time_format)
    return None
