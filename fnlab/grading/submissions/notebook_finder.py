"""Finding, among the files of one upload, the notebook to grade."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from nbformat import NotebookNode

from fnlab.courseware.errors import UserError
from fnlab.courseware.notebook.cells import is_solution_cell, read_notebook
from fnlab.courseware.notebook.reconstruction import (
    MIN_SIMILARITY,
    compute_similarity,
    reconstruct_notebook,
)
from fnlab.grading.status import SubmissionStatus
from fnlab.grading.submissions.archive_reader import SubmittedFile

MAX_NOTEBOOK_COUNT = 30  # in one upload


class InvalidSubmissionError(Exception):
    """An upload has no notebook that can be graded. The student may see the message."""

    def __init__(self, status: SubmissionStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class FoundNotebook:
    """A submitted file, and the assignment reconstructed with its answers."""

    file: SubmittedFile
    notebook: NotebookNode
    has_answers: bool
    notes: tuple[str, ...] = ()


def is_notebook_name(name: str) -> bool:
    """Return True for names such as a.ipynb, and a.ipynb.txt or a.json as browsers save it."""
    return bool(re.search(r"(?i)\.ipynb(?!.*\.(pdf|html|zip)$)|\.json$", name))


class NotebookFinder:
    """Recognizes one unit's notebooks.

    `assignment` is the unit's notebook without solutions. `other_units` has the source notebooks
    of the other units, by name.
    """

    def __init__(self, assignment: NotebookNode, other_units: Mapping[str, NotebookNode]) -> None:
        self.assignment = assignment
        self._other_units = other_units

    def find_notebook(self, files: list[SubmittedFile]) -> FoundNotebook:
        """Return the newest notebook that has answers, or raise InvalidSubmissionError.

        `files` are in order, newest first.
        """
        notebooks = self._read_unit_notebooks(files)
        answered = [found for found in notebooks if found.has_answers]
        if not answered:
            return replace(notebooks[0], notes=("no answer is filled in",))
        newest = answered[0]
        differing = [
            found.file
            for found in answered[1:]
            if _get_sources(found.notebook) != _get_sources(newest.notebook)
        ]
        if any(file.version_group != newest.file.version_group for file in differing):
            names = ", ".join(file.version_group or file.name for file in (newest.file, *differing))
            raise InvalidSubmissionError(SubmissionStatus.SEVERAL_NOTEBOOKS, f"{names} differ")
        if differing:
            older_names = ", ".join(file.name for file in differing)
            note = f"graded the newest, {newest.file.name}, and not {older_names}"
            return replace(newest, notes=(note,))
        return newest

    def _read_unit_notebooks(self, files: list[SubmittedFile]) -> list[FoundNotebook]:
        notebook_files = [file for file in files if is_notebook_name(file.name)]
        if not notebook_files:
            names = ", ".join(file.name for file in files[:5]) or "no file"
            raise InvalidSubmissionError(SubmissionStatus.NO_NOTEBOOK, f"submitted {names}")
        if len(notebook_files) > MAX_NOTEBOOK_COUNT:
            raise InvalidSubmissionError(
                SubmissionStatus.SEVERAL_NOTEBOOKS,
                f"submitted {len(notebook_files)} notebooks, and the limit is {MAX_NOTEBOOK_COUNT}",
            )
        notebooks: list[FoundNotebook] = []
        mismatches = []
        for file in notebook_files:
            try:
                submission = read_notebook(file.read())
            except UserError as error:
                # An unreadable notebook that is newer than every answered one may be the real one.
                has_newer_answers = any(found.has_answers for found in notebooks)
                if ".ipynb" in file.name.lower() and not has_newer_answers:
                    message = f"{file.name}: {error}"
                    raise InvalidSubmissionError(SubmissionStatus.UNREADABLE, message) from None
                continue
            mismatch = self._describe_mismatch(submission)
            if mismatch:
                mismatches.append(f"{file.name} is {mismatch}")
                continue
            notebook = reconstruct_notebook(submission, self.assignment)
            has_answers = _get_answers(notebook) != _get_answers(self.assignment)
            notebooks.append(FoundNotebook(file, notebook, has_answers))
        if not notebooks:
            message = "; ".join(mismatches) or "no file is a notebook"
            raise InvalidSubmissionError(SubmissionStatus.WRONG_NOTEBOOK, message)
        return notebooks

    def _describe_mismatch(self, submission: NotebookNode) -> str | None:
        """Return what the notebook is, or None if it is this unit's assignment."""
        closest_unit = None
        best_similarity = compute_similarity(submission, self.assignment)
        for unit, source in self._other_units.items():
            similarity = compute_similarity(submission, source)
            if similarity > best_similarity:
                closest_unit = unit
                best_similarity = similarity
        if best_similarity < MIN_SIMILARITY:
            return "not one of the course's assignments"
        return closest_unit


def _get_sources(notebook: NotebookNode) -> list[str]:
    return [cell.source for cell in notebook.cells]


def _get_answers(notebook: NotebookNode) -> list[str]:
    return [cell.source for cell in notebook.cells if is_solution_cell(cell)]
