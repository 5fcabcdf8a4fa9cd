"""Writing the student versions to .handout/ and assignments/: `fnlab release`."""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path

from fnlab._numerics import cache
from fnlab.courseware.errors import UserError
from fnlab.courseware.execution import sandbox
from fnlab.courseware.notebook.cell_checksums import get_release_checksums
from fnlab.courseware.notebook.cells import read_notebook
from fnlab.courseware.notebook.merging import has_student_changes
from fnlab.courseware.paths import ASSIGNMENTS_DIRECTORY, HANDOUT_DIRECTORY, write_atomically
from fnlab.grading.course import Course
from fnlab.grading.gradebook.answer_fingerprints import hash_json
from fnlab.grading.gradebook.cell_sync import sync_cells
from fnlab.grading.release.assignment_generation import (
    INVALID_SOURCE_MESSAGE,
    GeneratedAssignment,
    generate_assignment,
)
from fnlab.grading.release.source_validation import (
    hash_execution_environment,
    validate_source_notebook,
)
from fnlab.grading.release.support_files import describe_declaration, find_undeclared_files

logger = logging.getLogger(__name__)

RELEASE_DIRECTORY = Path(HANDOUT_DIRECTORY, ASSIGNMENTS_DIRECTORY)


class ReleaseStatus(Enum):
    """The result of a release for one file."""

    CURRENT = auto()
    WRITTEN = auto()
    OUTDATED = auto()  # a check found that a release would write or remove the file
    KEPT = auto()  # the file in assignments/ may have a user's changes
    REMOVED = auto()  # the file in .handout/ is no longer part of the assignment
    UNDECLARED = auto()  # the file in the source directory is not released

    @property
    def is_failure(self) -> bool:
        """Whether the file differs from what the source notebook generates."""
        return self in (ReleaseStatus.OUTDATED, ReleaseStatus.KEPT)


STATUS_DESCRIPTIONS = {
    ReleaseStatus.CURRENT: "up to date",
    ReleaseStatus.WRITTEN: "written",
    ReleaseStatus.OUTDATED: "out of date",
    ReleaseStatus.KEPT: "kept, as it may contain answers. Run `fnlab update` to update it",
    ReleaseStatus.REMOVED: "removed, as the source notebook does not declare it",
    ReleaseStatus.UNDECLARED: (
        f"not released, as it is not declared. If students need it, {describe_declaration()}"
    ),
}


def format_release_status(path: Path, status: ReleaseStatus) -> str:
    """Return the line that reports `status` to the instructor."""
    return f"{path}: {STATUS_DESCRIPTIONS[status]}"


def release_assignments(
    start: Path, units: Sequence[str] = (), check: bool = False
) -> Iterator[tuple[Path, ReleaseStatus]]:
    """Regenerate `units` (default: all) in the course that contains the directory `start`.

    Yield each file's path, relative to the course root, and its status. The tests are also saved
    to the gradebook, which `nbgrader autograde` needs. If `check` is true, nothing is changed.
    """
    course = Course.find(start)
    for unit in course.get_units(list(units)):
        with nullcontext() if check else course.lock_gradebook():
            generated = generate_validated_assignment(course, unit)
            files = generated.files
            if not check:
                sync_cells(course, unit, generated.notebook)
        yield from _remove_stale_files(course, unit, files, check)
        for name, content in files.items():
            yield from _release_file(course.root, Path(unit, name), content, check)
        for path in _find_undeclared_paths(course, unit):
            yield path, ReleaseStatus.UNDECLARED


def generate_validated_assignment(course: Course, unit: str) -> GeneratedAssignment:
    """Generate the assignment of `unit` and validate it. A successful validation is cached."""
    generated = generate_assignment(course, unit)
    source_notebook = course.read_source(unit)
    execution_config = replace(
        course.get_execution_config(unit), sandbox=sandbox.get_landlock_version() > 0
    )
    environment_hash = hash_execution_environment(execution_config)
    cache_key = hash_json([environment_hash, source_notebook, generated.notebook])
    cache_path = cache.folder() / "validated_sources" / cache_key
    if not cache_path.exists():
        from fnlab.grading.worker_pool import open_worker_pool  # which imports joblib

        error_prefix = INVALID_SOURCE_MESSAGE.format(unit=unit)
        with open_worker_pool() as worker_pool:
            validate_source_notebook(
                source_notebook, generated.notebook, worker_pool, execution_config, error_prefix
            )
        with suppress(OSError):  # the cache may be read-only
            write_atomically(cache_path, b"")
    return generated


def clean_release_directory(course: Course, unit: str) -> None:
    """Remove the undeclared files from the unit's directory in .handout/, and log the result.

    Call this before the directory is copied to nbgrader's exchange.
    """
    names = [f"{unit}.ipynb", *course.read_support_files(unit)]
    for path, status in _remove_stale_files(course, unit, names, check=False):
        logger.info("%s", format_release_status(path, status))


def describe_released_files(course: Course, unit: str) -> list[str]:
    """Return a line that lists the unit's released files, and a line for each undeclared file."""
    names = [f"{unit}.ipynb", *course.read_support_files(unit)]
    lines = [f"{unit}: released {', '.join(names)}"]
    for path in _find_undeclared_paths(course, unit):
        lines.append(format_release_status(path, ReleaseStatus.UNDECLARED))
    return lines


def _find_undeclared_paths(course: Course, unit: str) -> list[Path]:
    names = find_undeclared_files(
        course.get_source_directory(unit), course.read_source(unit), course.coursedir.ignore
    )
    return [Path(course.coursedir.source_directory, unit, name) for name in names]


def _remove_stale_files(
    course: Course, unit: str, released_names: Collection[str], check: bool
) -> Iterator[tuple[Path, ReleaseStatus]]:
    """Remove all but `released_names` from the unit's directory in .handout/.

    Users work in assignments/, so nothing is ever removed from there.
    """
    directory = course.root / RELEASE_DIRECTORY / unit
    for path in sorted(directory.rglob("*"), reverse=True):  # a directory follows its files
        if path.relative_to(directory).as_posix() in released_names:
            continue
        if path.is_dir() and not path.is_symlink():
            if not check and not any(path.iterdir()):
                path.rmdir()
        elif check:
            yield path.relative_to(course.root), ReleaseStatus.OUTDATED
        else:
            path.unlink()
            yield path.relative_to(course.root), ReleaseStatus.REMOVED


def _release_file(
    root: Path, relative_path: Path, content: bytes, check: bool
) -> Iterator[tuple[Path, ReleaseStatus]]:
    """Write one file to .handout/, and to assignments/ unless a user may have changed it there."""
    release_path = RELEASE_DIRECTORY / relative_path
    working_path = ASSIGNMENTS_DIRECTORY / relative_path
    is_modified = _is_user_modified(root / working_path, root / release_path, content)
    yield release_path, _write_if_changed(root / release_path, content, check)
    if is_modified:
        yield working_path, ReleaseStatus.KEPT
    else:
        yield working_path, _write_if_changed(root / working_path, content, check)


def _write_if_changed(path: Path, content: bytes, check: bool) -> ReleaseStatus:
    if _has_content(path, content):
        return ReleaseStatus.CURRENT
    if check:
        return ReleaseStatus.OUTDATED
    write_atomically(path, content)
    return ReleaseStatus.WRITTEN


def _has_content(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _is_user_modified(working_path: Path, release_path: Path, new_content: bytes) -> bool:
    """Return False if the working copy is absent, or has only what a release provided."""
    if not working_path.exists():
        return False
    content = working_path.read_bytes()
    if content == new_content or _has_content(release_path, content):
        return False
    try:
        notebook = read_notebook(content)
        new_notebook = read_notebook(new_content)
    except UserError:  # a data file, or a damaged notebook that may still contain answers
        return True
    checksums = get_release_checksums(notebook) | get_release_checksums(new_notebook)
    return has_student_changes(notebook, checksums)
