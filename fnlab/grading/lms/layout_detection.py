"""Locating the root directory of a download, and detecting its layout."""

import re
from collections import Counter
from pathlib import Path

from fnlab.courseware.errors import UserError
from fnlab.grading.lms.filenames import (
    NAME_PATTERNS,
    NamedEntry,
    has_lms_name,
    parse_name,
    parse_names,
)
from fnlab.grading.lms.roster import Roster
from fnlab.grading.lms.submitter import Layout
from fnlab.grading.submissions.archive_reader import Entry

AUXILIARY_FILE = re.compile(r"(?i)index\.html|readme(\.\w+)?|(?!.*\.ipynb).*\.(csv|db|xlsx)")


def normalize_root(entries: list[Entry], source: Path, layout: Layout | None) -> list[Entry]:
    """Return `entries` with paths that start at the submitters, and without auxiliary files."""
    source_directory = source if source.is_dir() else source.parent
    directory_name = source_directory.resolve().name
    if _is_lms_directory(directory_name):  # `source` is one submitter's part of a download
        return [entry._replace(parts=(directory_name, *entry.parts)) for entry in entries]
    while True:
        entries = [entry for entry in entries if not _is_auxiliary_file(entry)]
        if not _has_wrapper_directory(entries, source, layout):
            return entries
        entries = [entry._replace(parts=entry.parts[1:]) for entry in entries]


def detect_layout(entries: list[Entry], source: Path, roster: Roster | None) -> Layout:
    """Return the layout of the whole download, or raise a UserError if two are possible."""
    matches = {
        layout: [entry for entry in entries if parse_name(layout, entry)]
        for layout in NAME_PATTERNS
    }
    layout = max(matches, key=lambda candidate: len(matches[candidate]))
    has_top_level_match = any(len(entry.parts) == 1 for entry in matches[layout])
    unmatched = [entry for entry in entries if entry.is_notebook and not parse_name(layout, entry)]
    has_top_level_file = any(entry.is_top_level_file for entry in entries)
    plain_layout = Layout.FILES if has_top_level_file else Layout.FOLDERS

    is_coincidence = layout == Layout.CANVAS and unmatched and not has_top_level_match
    if not matches[layout] or is_coincidence:
        return Layout.NBGRADER if _is_nbgrader_directory(entries, source) else plain_layout

    if unmatched:
        ambiguity = (
            f"{matches[layout][0].path} follows the {layout} layout, but {unmatched[0].path} "
            "does not"
        )
    else:
        ambiguity = _describe_ambiguity(layout, parse_names(layout, entries, roster), roster)
    if ambiguity:
        raise UserError(
            f"The layout is ambiguous: {ambiguity}. Pass --layout {layout} to parse the names "
            f"that follow it, or --layout {plain_layout} if each name is one student."
        )
    return layout


def _is_nbgrader_directory(entries: list[Entry], source: Path) -> bool:
    """Return True if the paths are STUDENT/UNIT/FILE, as in nbgrader's submitted/."""
    file_names = {entry.parts[2] for entry in entries if len(entry.parts) == 3}
    if "timestamp.txt" in file_names:
        return True
    return bool(file_names) and source.resolve().name == "submitted"


def _describe_ambiguity(
    layout: Layout, named_entries: list[NamedEntry], roster: Roster | None
) -> str:
    """Return why the names may match `layout` by coincidence, or "" if nothing suggests it."""
    confirmed_ids = {
        name.lms_id
        for _, name in named_entries
        if roster and roster.has_student(name.lms_id, name.person)
    }
    first_by_id: dict[str, NamedEntry] = {}
    for entry, name in named_entries:
        first_entry, first_name = first_by_id.setdefault(name.lms_id, (entry, name))
        if first_name.person != name.person and name.lms_id not in confirmed_ids:
            return f"{first_entry.path} and {entry.path} have the same id and different names"
    if layout != Layout.CANVAS or confirmed_ids:
        return ""
    return _describe_canvas_ambiguity(named_entries)


def _describe_canvas_ambiguity(named_entries: list[NamedEntry]) -> str:
    """Canvas's pattern also matches names like hw_7_1001_a.ipynb and hw_7_1002_b.ipynb."""
    if any(name.is_late or not name.attachment_id for _, name in named_entries):
        return ""  # only Canvas writes _LATE_, _text.html and _link.html
    first_path = named_entries[0][0].path
    if not any(entry.is_top_level_file for entry, _ in named_entries):
        return f"{first_path} follows the canvas layout, but is in a subdirectory"

    id_count = len({name.lms_id for _, name in named_entries})
    notebook_names = [name for entry, name in named_entries if entry.is_notebook]
    counts_by_person = Counter(name.person for name in notebook_names)
    counts_by_submitter = Counter((name.person, name.lms_id) for name in notebook_names)
    for (person, lms_id), notebook_count in counts_by_submitter.items():
        if notebook_count > 1 and 2 * counts_by_person[person] > len(notebook_names):
            return (
                f"in Canvas, the {notebook_count} notebooks {person}_{lms_id}_... would belong to "
                "one student"
            )
        if id_count == 1 and int(lms_id) < 100:
            return f"the {lms_id} in {first_path} could be a user id or a unit number"
    return ""


def _is_lms_directory(name: str) -> bool:
    return has_lms_name(Entry((name,), None))


def _is_auxiliary_file(entry: Entry) -> bool:
    """Return True for a top-level index, README or roster, which belongs to no submitter."""
    if not entry.is_top_level_file or not AUXILIARY_FILE.fullmatch(entry.path):
        return False
    return not has_lms_name(entry)


def _has_wrapper_directory(entries: list[Entry], source: Path, layout: Layout | None) -> bool:
    """Return True if the only top-level directory contains the submitters, and is not one."""
    top_level_names = {entry.parts[0] for entry in entries}
    if len(top_level_names) != 1 or any(len(entry.parts) == 1 for entry in entries):
        return False
    [directory_name] = top_level_names
    if _is_lms_directory(directory_name):
        return False
    if directory_name.lower() in ("submissions", "submitted") or layout == Layout.FILES:
        return True

    notebooks = [entry for entry in entries if entry.is_notebook]
    child_notebooks = [entry for entry in notebooks if len(entry.parts) == 2]
    has_several_children = len({entry.parts[1] for entry in notebooks}) > 1
    has_source_name = directory_name.lower() == source.stem.lower()
    if layout in (Layout.FOLDERS, Layout.NBGRADER):
        if child_notebooks or not has_several_children:
            return False
        return has_source_name or source.is_file()
    if not has_source_name:
        return has_several_children and source.is_file()
    is_single_notebook = child_notebooks and not has_several_children
    if layout is None and is_single_notebook and not has_lms_name(child_notebooks[0]):
        raise UserError(
            f"The submitter of {child_notebooks[0].path} is ambiguous. Pass --layout folders if "
            "the directory names the student, or --layout files if the file does."
        )
    return True
