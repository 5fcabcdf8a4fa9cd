"""Identifying a student's renamed, moved or duplicated notebooks by their content."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from nbformat import NotebookNode

from fnlab.courseware.errors import UserError
from fnlab.courseware.notebook.cell_checksums import compute_cell_checksums, get_release_signature
from fnlab.courseware.notebook.cells import (
    get_grade_id,
    is_solution_cell,
    is_source_notebook,
    read_notebook,
)
from fnlab.courseware.paths import ASSIGNMENTS_DIRECTORY, LESSONS_DIRECTORY, find_files

MIN_OVERLAP = 0.5  # for a notebook to be a copy of a released one
SEARCH_PATTERNS = (
    "*.ipynb",
    f"{ASSIGNMENTS_DIRECTORY}/**/*.ipynb",
    f"{LESSONS_DIRECTORY}/**/*.ipynb",
)


def find_student_notebooks(root: Path) -> list[Path]:
    """Return all notebooks in the directories that `fnlab update` searches."""
    return [path for pattern in SEARCH_PATTERNS for path in find_files(root, pattern)]


def find_copies(root: Path, released_files: Mapping[str, bytes]) -> dict[str, list[str]]:
    """Map the name of each released notebook to its copies under other names in `root`.

    All names are POSIX paths relative to `root`. An unreadable file is not a copy.
    """
    releases = {}
    for name, content in released_files.items():
        if name.endswith(".ipynb"):
            with suppress(UserError):  # reported when that file is updated
                releases[name] = read_notebook(content)

    copies = defaultdict(list)
    for path in find_student_notebooks(root):
        name = path.relative_to(root).as_posix()
        if name in released_files:
            continue
        with suppress(UserError, OSError):
            release_name = _identify_release(read_notebook(path.read_bytes()), releases)
            if release_name:
                copies[release_name].append(name)
    return dict(copies)


def _identify_release(notebook: NotebookNode, releases: Mapping[str, NotebookNode]) -> str | None:
    """Return the name of the release that `notebook` is a copy of, if there is one."""
    if not releases or is_source_notebook(notebook):
        return None
    checksums = compute_cell_checksums(notebook).union(get_release_signature(notebook).split())
    grade_ids = frozenset(map(get_grade_id, notebook.cells))
    overlaps = {}
    for name, release in releases.items():
        solution_ids = frozenset(map(get_grade_id, filter(is_solution_cell, release.cells)))
        overlaps[name] = max(
            _compute_overlap(checksums, compute_cell_checksums(release)),
            _compute_overlap(grade_ids, solution_ids),
        )
    best_name = max(overlaps, key=overlaps.__getitem__)
    return best_name if overlaps[best_name] >= MIN_OVERLAP else None


def _compute_overlap(actual: frozenset[str], expected: frozenset[str]) -> float:
    """Return the fraction of `expected` that is in `actual`."""
    return len(actual & expected) / max(len(expected), 1)
