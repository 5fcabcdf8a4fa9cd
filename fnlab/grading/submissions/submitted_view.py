"""nbgrader's submitted/ directory as a view of the selected attempts.

Each directory that is written here gets a manifest. nbgrader's Collect replaces a whole directory,
so one without a manifest has come from the exchange or from the instructor.
"""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from fnlab.courseware.paths import write_atomically
from fnlab.grading.course import Step
from fnlab.grading.gradebook.repository import SubmissionRepository
from fnlab.grading.submissions.attempt import Attempt
from fnlab.grading.submissions.exchange_files import (
    SECRET_FILE,
    TIMESTAMP_FILE,
    format_timestamp,
    write_timestamp,
)
from fnlab.grading.submissions.notebook_finder import is_notebook_name
from fnlab.grading.submissions.storage import hash_bytes

VIEW_MANIFEST_FILE = ".fnlab-view.json"


@dataclass(frozen=True)
class ViewManifest:
    """What was last written to a student's directory. Field names are stored."""

    submission_id: str
    content_hash: str
    timestamp: str  # from `format_timestamp`


def read_view_manifest(directory: Path) -> ViewManifest | None:
    """Return the directory's manifest, or None if it has no valid one."""
    with suppress(OSError, ValueError, TypeError):
        return ViewManifest(**json.loads((directory / VIEW_MANIFEST_FILE).read_bytes()))
    return None


def write_view_manifest(directory: Path, manifest: ViewManifest) -> None:
    """Write the manifest, unless the directory already has it."""
    if read_view_manifest(directory) != manifest:
        write_atomically(directory / VIEW_MANIFEST_FILE, json.dumps(asdict(manifest)).encode())


def write_view(
    repository: SubmissionRepository, student_id: str, attempt: Attempt, timestamp: datetime | None
) -> bool:
    """Make the attempt's notebook the only one in the student's directory.

    Return True if that replaced another notebook, which stays stored in attempts/.
    """
    directory = repository.course.get_student_directory(Step.SUBMITTED, student_id, repository.unit)
    view_path = directory / f"{repository.unit}.ipynb"
    has_replaced = False
    for path in _list_notebooks(directory):
        content = path.read_bytes()
        if path != view_path or hash_bytes(content) != attempt.content_hash:
            repository.store.store_file(content)
            path.unlink()
            has_replaced = True
    if not view_path.exists():
        write_atomically(view_path, repository.store.read_file(attempt.content_hash))
    write_timestamp(directory, timestamp)
    submission_id = repository.get_submission_id(student_id)
    manifest = ViewManifest(submission_id, attempt.content_hash, format_timestamp(timestamp))
    write_view_manifest(directory, manifest)
    return has_replaced


def remove_directory(directory: Path, stored_hashes: Collection[str]) -> None:
    """Delete a directory that no submission owns, if all its notebooks have these hashes.

    Files other than notebooks and the exchange's stay.
    """
    paths = _list_notebooks(directory)
    if all(hash_bytes(path.read_bytes()) in stored_hashes for path in paths):
        paths += [directory / name for name in (TIMESTAMP_FILE, SECRET_FILE, VIEW_MANIFEST_FILE)]
        for path in paths:
            path.unlink(missing_ok=True)
        with suppress(OSError):
            directory.rmdir()
            directory.parent.rmdir()


def _list_notebooks(directory: Path) -> list[Path]:
    paths = [path for path in directory.glob("[!.]*") if is_notebook_name(path.name)]
    return [path for path in paths if path.is_file() and ".ipynb" in path.name.lower()]
