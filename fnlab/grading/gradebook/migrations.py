"""Migrating what earlier releases stored. No other module of the grader knows their formats.

Version 1 (fnlab 0.3.0) has only nbgrader's tables and autograded/; names and lateness are only in
grades.csv. Version 2 (0.4.0 and 0.5.0) adds the tables `fnlab_ledger` and `fnlab_alias`, and one
mutable directory a student in submitted/. It converted a version 1 unit only when that unit was
graded, so one gradebook may have submissions of both versions.

The migration is one transaction. It deletes nothing, and leaves the old tables as they are.
"""

import csv
import hashlib
import html
import logging
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode
from nbgrader.api import Gradebook, Notebook, SubmittedNotebook
from sqlalchemy import JSON, column, inspect, select, table

from fnlab.courseware.errors import UserError
from fnlab.courseware.notebook.cell_checksums import record_release_checksums
from fnlab.courseware.notebook.cells import is_solution_cell, is_student_added_cell
from fnlab.courseware.notebook.metadata import get_fnlab_metadata
from fnlab.courseware.paths import write_atomically
from fnlab.grading.course import Course, Step
from fnlab.grading.gradebook.answer_fingerprints import (
    Fingerprint,
    compute_fingerprints,
    hash_json,
    is_unchanged_stub,
)
from fnlab.grading.gradebook.repository import SubmissionRepository
from fnlab.grading.gradebook.schema import METADATA, SCHEMA_VERSION, Setting, write_setting
from fnlab.grading.lms.submitter import Layout, Submitter
from fnlab.grading.reports.output_directory import MANIFEST_FILE, serialize_manifest
from fnlab.grading.status import SubmissionStatus
from fnlab.grading.submissions.accounts import Account, AccountRegistry, get_scope
from fnlab.grading.submissions.attempt import Attempt, Origin
from fnlab.grading.submissions.discovery import list_directory_files
from fnlab.grading.submissions.exchange_files import format_timestamp, read_secret, read_timestamp
from fnlab.grading.submissions.importer import LOCAL_TIME_LAYOUTS, ORIGIN_BY_LAYOUT
from fnlab.grading.submissions.notebook_finder import is_notebook_name
from fnlab.grading.submissions.storage import hash_bytes, hash_upload
from fnlab.grading.submissions.submitted_view import ViewManifest, write_view_manifest

logger = logging.getLogger(__name__)

LEDGER = table("fnlab_ledger", column("key"), column("value", JSON))
ALIASES = table("fnlab_alias", column("number"), column("alias"), column("student"))
ALIAS = re.compile(r"(?P<system>\S+) (?P<id>.+?)(?: in (?P<unit>\S+))?")
# Version 1 derived a student id from the file name. These patterns recover the LMS's id from it.
VERSION_1_IDS = {
    Layout.CANVAS_ANONYMOUS: r"(?:LATE_)?anon_([^\W_]{5})_\d+_.+",
    Layout.BLACKBOARD: r"(.+?)_attempt_\d{4}(?:-\d\d){5}.*",
    Layout.BRIGHTSPACE: r"(\d+)_\d+_.+_\d{4}_\d{3,4}_[AP]M_.*",
    Layout.CANVAS: r"(?:[a-z][a-z\d]*_)?(?:LATE_)?([1-9]\d*)(?:_[0-9a-f]{8}|_\d+_.+)?",
}
VERSION_1_REPORT_HEADER = "student,score,max_score,status,notes\n"


def migrate_gradebook(course: Course, gradebook: Gradebook) -> None:
    """Bring a new gradebook, or one of version 1 or 2, to the current version."""
    METADATA.create_all(gradebook.engine)
    ledger = {}
    if inspect(gradebook.engine).has_table(LEDGER.name):
        ledger = {row.key: row.value for row in gradebook.db.execute(select(LEDGER))}
    aliases = _read_aliases(gradebook)

    for notebook in gradebook.db.scalars(select(Notebook)).all():
        unit = notebook.assignment.name
        if notebook.name != unit or not notebook.submissions:
            continue
        logger.info("Migrating %s to gradebook version %d.", unit, SCHEMA_VERSION)
        withdrawn = ledger.get(f"withdrawn from {notebook.id}")
        write_setting(gradebook, Setting.WITHDRAWN_GRADES, withdrawn, unit)
        repository = SubmissionRepository(course, unit, gradebook)
        accounts = AccountRegistry(gradebook, unit)
        attempts_by_origin = defaultdict(list)
        for entry in notebook.submissions:
            student_id = entry.student.id
            old_record = ledger.get(entry.id) or {}
            _migrate_submission(repository, entry, old_record)
            _migrate_accounts(accounts, unit, entry, old_record, aliases[student_id])
            for attempt in repository.get_attempts(student_id):
                attempts_by_origin[attempt.origin is Origin.LMS].append(attempt)
        for attempts in attempts_by_origin.values():
            repository.store.add_import(attempts)
    write_setting(gradebook, Setting.SCHEMA_VERSION, SCHEMA_VERSION)
    gradebook.db.commit()


def migrate_report_manifest(course: Course, directory: Path) -> None:
    """Give a directory of version 1 or 2 reports a manifest, from what its summary page states.

    The hashes are unknown, so the next run moves those reports to a backup directory.
    """
    summary_path = directory / "summary.html"
    if (directory / MANIFEST_FILE).exists() or not summary_path.exists():
        return
    page = html.unescape(summary_path.read_text("utf-8", errors="replace"))
    names = [f"feedback/{unquote(name)}" for name in re.findall(r'href="feedback/([^"]+)"', page)]
    hashes = {name: "" for name in names if Path(name).parent == Path("feedback")}
    for unit in course.get_units():
        with suppress(ValueError):  # the unit's source notebook is invalid
            if f"<title>{unit}: " in page or f"<title>{course.get_title(unit)}</title>" in page:
                write_atomically(directory / MANIFEST_FILE, serialize_manifest(unit, hashes))


def migrate_grades_table(repository: SubmissionRepository, directory: Path) -> None:
    """Take from a version 1 grades.csv the names, the lateness and the students without a score.

    The run that calls this replaces the table, so it has an effect once.
    """
    path = directory / "grades.csv"
    if not path.exists():
        return
    text = path.read_text("utf-8", errors="replace")
    recovered_ids = [
        student_id
        for student_id in repository.student_ids
        if any(item.origin is Origin.AUTOGRADED for item in repository.get_attempts(student_id))
    ]
    if not recovered_ids or not text.startswith(VERSION_1_REPORT_HEADER):
        return
    rows = {}
    for row in csv.DictReader(text.splitlines(), restval=""):
        rows[row["student"].lstrip("'")] = row
    student_ids = {name: _find_version_1_id(repository, name) for name in rows}
    if any(rows[name]["score"] and not student_ids[name] for name in rows):
        return  # another unit's table

    for name, row in rows.items():
        student_id = student_ids[name]
        if student_id is None and row["status"] in list(SubmissionStatus):
            student_id = _get_version_1_id(name)
            repository.gradebook.update_or_create_student(student_id)
            invalid = _create_invalid_attempt(
                _create_plain_submitter(name), row["status"], row["notes"]
            )
            repository.store.add_attempt(repository.ensure_submission(student_id, name), invalid)
        elif student_id in recovered_ids:
            repository.set_student_name(student_id, name)
            attempt = repository.get_selected_attempt(student_id)
            if (
                attempt
                and attempt.origin is Origin.AUTOGRADED
                and "late" in row["notes"].split("; ")
            ):
                submission_id = repository.get_submission_id(student_id)
                late = repository.store.add_attempt(submission_id, replace(attempt, is_late=True))
                repository.store.add_choice(submission_id, late)
                repository.store.add_import([attempt, late])
    repository.commit()


def _migrate_submission(
    repository: SubmissionRepository, entry: SubmittedNotebook, old_record: dict[str, Any]
) -> None:
    """Store the submission's files as attempts, and convert its record."""
    student_id = entry.student.id
    submission_id = entry.assignment.id
    store = repository.store
    record = repository.get_record(student_id)
    record.student_name = old_record.get("name") or student_id
    submitter = _convert_reference(record.student_name, old_record.get("reference"))
    directory = repository.course.get_student_directory(Step.SUBMITTED, student_id, repository.unit)
    autograded = _read_autograded_notebook(repository, student_id)

    for earlier_directory in sorted(directory.glob(".earlier/*/")):
        earlier = _read_attempt(repository, earlier_directory, submitter, Origin.DIRECTORY)
        if earlier:
            store.add_attempt(submission_id, earlier)
    current = _read_current_attempt(repository, directory, submitter, old_record)
    if current is None and autograded and not directory.exists():
        current = _recover_attempt(repository, autograded, submitter)
    if current:
        current = store.add_attempt(submission_id, current)
        timestamp = format_timestamp(current.submitted_at)
        if current.origin is not Origin.AUTOGRADED:
            write_view_manifest(
                directory, ViewManifest(submission_id, current.content_hash, timestamp)
            )

    selected = current
    if old_record.get("refusal") and _is_filed(directory, old_record):
        invalid = _create_invalid_attempt(submitter, *old_record["refusal"])
        selected = store.add_attempt(submission_id, _set_sequence(invalid, old_record))
    elif current and not old_record and all(grade.auto_score is None for grade in entry.grades):
        note = "the latest file could not be graded"
        invalid = _create_invalid_attempt(submitter, SubmissionStatus.UNREADABLE, note)
        selected = store.add_attempt(submission_id, invalid)
    if selected:
        store.add_choice(submission_id, selected)  # the earlier release's selection stands
        record.attempt_id = selected.id

    if old_record.get("failure"):
        record.error_status = SubmissionStatus(old_record["failure"][0])
    elif autograded:
        record.error_status = selected.error_status if selected else None
    record.input_hash = old_record.get("digest", "")
    for grade_id, _title, _points, _is_test, message in old_record.get("verdicts", []):
        record.messages[grade_id] = message
    record.notes = old_record.get("notes", [])
    record.has_solution_markers = old_record.get("has_markers", False)
    record.written_answer_hashes = old_record.get("written", {})
    old_fingerprints = old_record.get("seen", {})
    record.fingerprints = {name: Fingerprint(*hashes) for name, hashes in old_fingerprints.items()}
    if autograded:
        attempt_id = current.id if current else None
        for name, fingerprint in compute_fingerprints(autograded, attempt_id).items():
            # Earlier releases rendered saved outputs differently, so their hashes prove nothing.
            record.fingerprints[name] = replace(fingerprint, has_saved_output=False)
    if old_fingerprints:
        record.stale_grade_ids = old_record["stale"]
    else:  # version 1 flagged a stale grade only by `needs_manual_grade`
        record.stale_grade_ids = [g.name for g in entry.grades if g.manual_score is not None]
    repository.save_record(student_id)


def _read_current_attempt(
    repository: SubmissionRepository,
    directory: Path,
    submitter: Submitter,
    old_record: dict[str, Any],
) -> Attempt | None:
    """Return the notebook that version 2 imported into submitted/, if it is still there.

    Files that the exchange or the instructor put there are left to the next import.
    """
    if not (old_record.get("taken") and _is_filed(directory, old_record)):
        return None
    origin = ORIGIN_BY_LAYOUT.get(submitter.layout, Origin.LMS)
    source = Path(old_record["source"])
    if ".ipynb" in source.name.lower():
        origin = Origin.FILE
    attempt = _read_attempt(repository, directory, submitter, origin)
    if attempt is None or old_record["refusal"]:
        return attempt
    notes = old_record["remarks"]
    attempt = replace(
        attempt,
        source_name=source.name,
        is_late="late" in notes,
        has_answers="no answer is filled in" not in notes,
        notes=tuple(note for note in notes if note != "late"),
        is_local_time=submitter.layout in LOCAL_TIME_LAYOUTS and attempt.submitted_at is not None,
    )
    return attempt if origin is Origin.FILE else _set_sequence(attempt, old_record)


def _set_sequence(attempt: Attempt, old_record: dict[str, Any]) -> Attempt:
    """Return the attempt with the record's sequence number, if that is known to be its own."""
    is_zip = old_record["source"].lower().endswith(".zip")
    if not is_zip and len(old_record["taken"]) > 1:  # an e-mailed file kept the LMS's number
        return attempt
    if old_record["sequence"]:
        return replace(attempt, sequence=old_record["sequence"][0])
    if is_zip and len(old_record["age"]) == 7:  # a Moodle zip member's date, and the zip's
        with suppress(ValueError):
            date = datetime(*old_record["age"][:6])
            return replace(attempt, sequence=date.replace(tzinfo=UTC).timestamp())
    return attempt


def _read_attempt(
    repository: SubmissionRepository, directory: Path, submitter: Submitter, origin: Origin
) -> Attempt | None:
    """Store the notebook in a directory that version 2 wrote, and return an attempt for it."""
    files = [file for file in list_directory_files(directory) if is_notebook_name(file.name)]
    if len(files) != 1:
        return None
    try:
        file_hash = repository.store.store_file(files[0].read())
    except UserError:
        return None
    return Attempt(
        origin=origin,
        submitter=submitter,
        upload_hash=hash_upload([file_hash]),
        file_hashes={file_hash: files[0].name},
        content_hash=file_hash,
        has_answers=True,
        submitted_at=read_timestamp(directory),
        exchange_secret=read_secret(directory),
    )


def _recover_attempt(
    repository: SubmissionRepository, autograded: NotebookNode, submitter: Submitter
) -> Attempt:
    """Return an attempt with the answers in an autograded notebook, the only copy in version 1."""
    released = nbformat.v4.new_notebook()
    for cell in autograded.cells:
        is_answer = is_solution_cell(cell) and not is_unchanged_stub(cell)
        if not (is_answer or is_student_added_cell(cell)):
            released.cells.append(cell)
    record_release_checksums(released)
    notebook = nbformat.from_dict(autograded)
    notebook.metadata.fnlab = get_fnlab_metadata(released)
    file_hash = repository.store.store_file(nbformat.v4.writes(notebook).encode())
    return Attempt(
        origin=Origin.AUTOGRADED,
        submitter=submitter,
        upload_hash=hash_upload([file_hash]),
        file_hashes={file_hash: f"{repository.unit}.ipynb"},
        content_hash=file_hash,
        has_answers=True,
    )


def _create_invalid_attempt(submitter: Submitter, status: str, note: str) -> Attempt:
    return Attempt(
        origin=ORIGIN_BY_LAYOUT.get(submitter.layout, Origin.LMS),
        submitter=submitter,
        upload_hash=hash_upload([note]),
        error_status=SubmissionStatus(status),
        notes=(note,),
    )


def _is_filed(directory: Path, old_record: dict[str, Any]) -> bool:
    """Return True if the directory is as version 2 left it, by that version's hash."""
    files = list_directory_files(directory)
    hashes = []
    for file in files:
        if is_notebook_name(file.name):
            with suppress(UserError):
                hashes.append(hash_bytes(file.read()))
    return bool(hash_json(hashes or [file.name for file in files]) == old_record["filed"])


def _read_autograded_notebook(
    repository: SubmissionRepository, student_id: str
) -> NotebookNode | None:
    with suppress(OSError, ValueError):
        return nbformat.v4.reads(repository.get_autograded_path(student_id).read_text("utf-8"))
    return None


def _convert_reference(name: str, reference: dict[str, Any] | None) -> Submitter:
    if not reference:
        return _create_plain_submitter(name)
    return Submitter(
        layout=Layout(reference["layout"]),
        name=name,
        person=reference["person"],
        lms_id=reference.get("id", ""),
        login=reference.get("login", ""),
        attachments=reference.get("attachments", {}),
    )


def _create_plain_submitter(name: str) -> Submitter:
    return Submitter(Layout.FILES, name=name, person=name)


def _read_aliases(gradebook: Gradebook) -> dict[str, list[str]]:
    """Return each student's aliases, such as "canvas 4101", "moodle 812 in UNIT" and "email X"."""
    aliases = defaultdict(list)
    if inspect(gradebook.engine).has_table(ALIASES.name):
        for row in gradebook.db.execute(select(ALIASES).order_by(ALIASES.c.number)):
            aliases[row.student].append(row.alias)
    return aliases


def _migrate_accounts(
    accounts: AccountRegistry,
    unit: str,
    entry: SubmittedNotebook,
    old_record: dict[str, Any],
    aliases: list[str],
) -> None:
    """Convert the student's version 2 aliases, or else the LMS id in a version 1 student id."""
    student = entry.student
    reference = old_record.get("reference") or {}
    emails = [alias.removeprefix("email ") for alias in aliases if alias.startswith("email ")]
    # For a student without a first name, version 2 stored the whole file prefix as the last name.
    last_name = student.last_name if student.first_name else reference.get("person", student.id)
    named = Account("", "", student.first_name or "", last_name or "", "".join(emails[:1]))
    new_accounts = []
    for match in filter(None, map(ALIAS.fullmatch, aliases)):
        if match["system"] in list(Layout) and match["unit"] in (None, unit):
            scope = get_scope(Layout(match["system"]), unit)
            new_accounts.append(replace(named, scope=scope, lms_id=match["id"]))
    if reference.get("login"):
        new_accounts.append(replace(named, scope="blackboard-login", lms_id=reference["login"]))
    if not aliases:
        for layout, pattern in VERSION_1_IDS.items():
            id_match = re.fullmatch(pattern, student.id)
            if id_match:  # the account has no name, as its id is only inferred
                new_accounts.append(Account(get_scope(layout, unit), id_match[1]))
                break
    for account in new_accounts:
        if accounts.get(account.key) is None:
            accounts.save(replace(account, student_id=student.id))


def _find_version_1_id(repository: SubmissionRepository, name: str) -> str | None:
    student_id = _get_version_1_id(name)
    return student_id if repository.has_submission(student_id) else None


def _get_version_1_id(name: str) -> str:
    """Return the student id that version 1 derived from a name."""
    if re.fullmatch(r"[A-Za-z0-9][\w.@-]{0,63}(?<!\.)", name, re.ASCII):
        return name
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    suffix = hashlib.sha256(name.encode()).hexdigest()[:8]
    return "_".join([*re.findall(r"[A-Za-z0-9]+", letters), suffix])[-64:].lstrip("_")
