"""Grouping the files of a download by submitter."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from nbgrader.utils import parse_utc

from fnlab.courseware.errors import UserError
from fnlab.grading.lms.filenames import NamedEntry, ParsedName, parse_name, parse_names
from fnlab.grading.lms.layout_detection import detect_layout, normalize_root
from fnlab.grading.lms.roster import Roster
from fnlab.grading.lms.submitter import Layout, Submitter
from fnlab.grading.submissions.archive_reader import Entry, SubmittedFile, open_entries

# Browsers, Canvas and Jupyter name a second copy "a (1)", "a-1" and "a-Copy1".
COPY_SUFFIX = re.compile(r"(?: ?\(|-|-Copy)(?P<number>\d+)\)?$")
BROWSER_COPY_SUFFIX = re.compile(r" ?\(\d+\)$")
FILE_EXTENSION = re.compile(r"(?i)(\.ipynb)?\.\w+$")
UNIT_PREFIX = re.compile(r"\d\d_")
RECEIPT_FIRST_LINE = re.compile(r".*?: *(?P<person>.*) \((?P<login>.+)\)")


@dataclass(frozen=True)
class Upload:
    """One submitter's files in one download, newest first."""

    submitter: Submitter
    files: list[SubmittedFile]


@contextmanager
def open_download(
    source: Path, roster: Roster | None = None, layout: Layout | str | None = None
) -> Iterator[list[Upload]]:
    """Yield the uploads in a directory, a zip or a single file, sorted by submitter name.

    The files are readable until the context exits. `layout` is detected if it is None. `roster`
    resolves ambiguous names, and a download that contradicts it raises a UserError.
    """
    requested_layout = _parse_layout(layout)
    with open_entries(source) as all_entries:
        entries = normalize_root(all_entries, source, requested_layout)
        if not entries:
            raise UserError(f"There are no submissions in {source}. Pass their zip or directory.")
        layout = requested_layout or detect_layout(entries, source, roster)
        uploads = _group_by_lms_id(layout, parse_names(layout, entries, roster))

        other_entries = [entry for entry in entries if not parse_name(layout, entry)]
        is_exchange = layout == Layout.NBGRADER and source.is_dir()
        directory_layout = Layout.NBGRADER if is_exchange else Layout.FOLDERS
        uploads += _group_by_top_level_name(other_entries, directory_layout)

        submitters = [upload.submitter for upload in uploads]
        if requested_layout is None:
            _check_not_unit_name(submitters)
        _check_unique_names(submitters)
        if roster:
            _check_against_roster(submitters, roster)
        uploads.sort(key=lambda upload: (upload.submitter.name.casefold(), upload.submitter.name))
        yield uploads


def list_directory_files(directory: Path) -> list[SubmittedFile]:
    """Return the files below one student's `directory`, newest first, or [] if it is missing."""
    if not directory.is_dir():
        return []
    with open_entries(directory) as entries:
        return _sort_newest_first(
            _annotate_file(entry.file, entry.parts, None) for entry in entries if entry.file
        )


def _parse_layout(layout: Layout | str | None) -> Layout | None:
    try:
        return None if layout is None else Layout(layout)
    except ValueError:
        choices = ", ".join(sorted(Layout))
        raise UserError(f"There is no layout {layout!r}. Choose from {choices}.") from None


def _group_by_lms_id(layout: Layout, named_entries: list[NamedEntry]) -> list[Upload]:
    groups = defaultdict(list)
    for entry, name in named_entries:
        groups[name.lms_id or name.person].append((entry, name))  # Moodle's default group has no id
    return [_build_lms_upload(layout, group) for group in groups.values()]


def _build_lms_upload(layout: Layout, named_entries: list[NamedEntry]) -> Upload:
    """Return the upload that consists of `named_entries`, which have one submitter."""
    names_by_file = {
        _annotate_lms_file(layout, entry.file, entry, name): name
        for entry, name in named_entries
        if entry.file
    }
    files = _sort_newest_first(names_by_file)
    newest_name = names_by_file[files[0]] if files else named_entries[0][1]
    if layout == Layout.BLACKBOARD:
        receipts = [file for file in files if names_by_file[file].is_receipt]
        submitter = _build_blackboard_submitter(newest_name.lms_id, receipts)
    else:
        attachments = {
            names_by_file[file].attachment_id: file.name
            for file in files
            if names_by_file[file].attachment_id
        }
        submitter_name = newest_name.person
        if newest_name.lms_id:
            submitter_name += f"_{newest_name.lms_id}"
        submitter = Submitter(
            layout=layout,
            name=submitter_name.strip(),
            person=newest_name.person,
            lms_id=newest_name.lms_id,
            attachments=attachments,
        )
    if all(file.submitted_at for file in files):
        files = _merge_version_groups(files)
    return Upload(submitter, files)


def _annotate_lms_file(
    layout: Layout, file: SubmittedFile, entry: Entry, name: ParsedName
) -> SubmittedFile:
    """Return `file` with the ordering and lateness that its LMS states."""
    if layout in (Layout.CANVAS, Layout.CANVAS_ANONYMOUS):
        if not name.attachment_id:
            return replace(file, sort_key=(), is_late=name.is_late)
        sequence = int(name.attachment_id)
        return replace(file, sort_key=(sequence,), sequence=sequence, is_late=name.is_late)
    file = _annotate_file(file, entry.parts, name.submitted_at)
    # A member's date is the file's upload time since Moodle 4.1, and the download time before
    # that. For online text it is always the download time, which must not order the files.
    if name.plugin == "file" and entry.zip_date:
        return replace(file, sequence=_convert_to_sequence(entry.zip_date))
    return file


def _merge_version_groups(files: list[SubmittedFile]) -> list[SubmittedFile]:
    """Put timestamped files in one version group, so that a later attempt supersedes an earlier.

    Additional notebooks of the latest attempt keep their groups, since none supersedes another.
    """
    latest_notebooks = [
        file
        for file in files
        if ".ipynb" in file.name.lower() and file.submitted_at == files[0].submitted_at
    ]
    return [
        file if file in latest_notebooks[1:] else replace(file, version_group="") for file in files
    ]


def _build_blackboard_submitter(prefix: str, receipts: list[SubmittedFile]) -> Submitter:
    """Split `prefix`, which is TITLE_LOGIN, by a receipt. Without one, it is the name."""
    for receipt in receipts:
        try:
            text = receipt.read()[:1000].decode(errors="replace")
        except UserError:
            continue
        match = RECEIPT_FIRST_LINE.match(text)
        if match and prefix.endswith(f"_{match['login']}"):
            login = match["login"]
            return Submitter(Layout.BLACKBOARD, login, match["person"], prefix, login)
    return Submitter(Layout.BLACKBOARD, prefix, prefix, prefix)


def _group_by_top_level_name(entries: list[Entry], directory_layout: Layout) -> list[Upload]:
    """Return an upload for each top-level directory or file."""
    timestamps = {
        entry.parts[:2]: _read_timestamp(entry.file, entry.path)
        for entry in entries
        if entry.file and entry.parts[2:] == ("timestamp.txt",)
    }
    groups = defaultdict(list)
    for entry in entries:
        groups[_get_submitter_name(entry)].append(entry)
    _merge_case_variants(groups)

    uploads = []
    for name, group in groups.items():
        files = _sort_newest_first(
            _annotate_file(entry.file, entry.parts, timestamps.get(entry.parts[:2]))
            for entry in group
            if entry.file
        )
        has_directory = not all(entry.is_top_level_file for entry in group)
        layout = directory_layout if has_directory else Layout.FILES
        uploads.append(Upload(Submitter(layout, name, name), files))
    return uploads


def _get_submitter_name(entry: Entry) -> str:
    name = entry.parts[0]
    if entry.is_top_level_file:
        name = FILE_EXTENSION.sub("", name)
        if not UNIT_PREFIX.match(name):  # "01_a" and "01_a (1)" may be from two students
            name = BROWSER_COPY_SUFFIX.sub("", name)
    return name.strip() or entry.parts[0]


def _merge_case_variants(groups: dict[str, list[Entry]]) -> None:
    """Move Bob.pdf to the group of bob.ipynb. Groups that each have a notebook stay separate."""
    notebook_owners = defaultdict(list)
    for name, group in groups.items():
        if any(entry.is_notebook for entry in group):
            notebook_owners[name.casefold()].append(name)
    for name in list(groups):
        owners = notebook_owners[name.casefold()]
        if len(owners) == 1 and owners[0] != name:
            groups[owners[0]] += groups.pop(name)


def _annotate_file(
    file: SubmittedFile, parts: tuple[str, ...], submitted_at: datetime | None
) -> SubmittedFile:
    """Return `file` in a version group with its numbered copies, ordered by time and number."""
    stem = FILE_EXTENSION.sub("", file.name)
    copy_suffix = COPY_SUFFIX.search(stem)
    copy_number = int(copy_suffix["number"]) if copy_suffix else 0
    sequence = _convert_to_sequence(submitted_at) if submitted_at else None
    time_key = file.sort_key if sequence is None else (sequence,)
    return SubmittedFile(
        name=file.name,
        sort_key=(*time_key, copy_number),
        open=file.open,
        version_group="/".join([*parts[:-1], COPY_SUFFIX.sub("", stem)]),
        submitted_at=submitted_at,
        sequence=sequence,
    )


def _convert_to_sequence(time: datetime) -> float:
    """Return the seconds since the epoch, independent of this machine's time zone."""
    return time.replace(tzinfo=UTC).timestamp()


def _sort_newest_first(files: Iterable[SubmittedFile]) -> list[SubmittedFile]:
    return sorted(files, key=lambda file: (file.sort_key, file.name), reverse=True)


def _read_timestamp(file: SubmittedFile, path: str) -> datetime:
    try:
        return parse_utc(file.read().decode().strip())
    except (ValueError, OverflowError) as error:
        raise UserError(f"{path} is not a timestamp ({error}). Correct or remove it.") from None


def _check_not_unit_name(submitters: list[Submitter]) -> None:
    if len(submitters) == 1 and UNIT_PREFIX.match(submitters[0].name):
        raise UserError(
            f"{submitters[0].name} looks like the name of a unit, so it identifies no student. "
            "Grade the file with --student ID, or pass --layout files if it is a student's name."
        )


def _check_unique_names(submitters: list[Submitter]) -> None:
    [(name, submitter_count)] = Counter(submitter.name for submitter in submitters).most_common(1)
    if submitter_count > 1:
        raise UserError(
            f"{submitter_count} submitters are named {name}. Rename one, or remove its file and "
            "grade that file alone with --student ID."
        )


def _check_against_roster(submitters: list[Submitter], roster: Roster) -> None:
    """Raise a UserError for two submitters on one row, a name on none, or an unrelated roster."""
    names_by_row_id: dict[str, str] = {}
    for submitter in submitters:
        rows = roster.find_rows(submitter)
        for row in rows:
            other_name = names_by_row_id.setdefault(row.id, submitter.name)
            if other_name != submitter.name:
                raise UserError(
                    f"{other_name} and {submitter.name} are both {row.label} in "
                    f"{roster.file_name}. Remove one from the submissions."
                )
        if not rows and submitter.layout in (Layout.FILES, Layout.FOLDERS):
            raise UserError(
                f"{submitter.name} is not the id, login, e-mail or full name of exactly one "
                f"student in {roster.file_name}. Rename it to one of those, or grade its file "
                "alone with --student ID."
            )

    lms_submitters = [
        submitter for submitter in submitters if submitter.layout in (Layout.CANVAS, Layout.MOODLE)
    ]
    if lms_submitters and not any(map(roster.find_rows, lms_submitters)):
        example = lms_submitters[0]
        raise UserError(
            f"No submitter in this download, such as {example.name}, is in {roster.file_name}. "
            f"Export this assignment's roster from {example.layout.title()}, or pass --layout "
            "files or --layout folders if the download is not from there."
        )
