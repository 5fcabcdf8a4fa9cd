"""Hashes of answers, for detecting stale manual grades, equivalent attempts and copied text."""

import hashlib
import json
import re
from dataclasses import dataclass

from nbformat import NotebookNode
from nbgrader.utils import compute_checksum

from fnlab.courseware.notebook.cells import (
    MISPLACED_ANSWER_PLACEHOLDER,
    get_adjacent_student_cells,
    get_error_messages,
    get_grade_id,
    has_keep_output_tag,
    is_grade_cell,
    is_solution_cell,
    is_student_added_cell,
    is_test_cell,
    normalize_source,
)
from fnlab.courseware.notebook.markdown_sanitizer import sanitize_markdown

MIN_COPIED_LENGTH = 80  # letters and digits; shorter written answers may be equal by chance


@dataclass(frozen=True)
class Fingerprint:
    """What a manual grade of one exercise depends on. The question's wording is excluded."""

    answer_hash: str  # the answer, the student's adjacent cells, the points and the test's status
    output_hash: str
    code_hash: str  # all code in the notebook except tests
    has_saved_output: bool = False  # whether the outputs were submitted, and not computed
    attempt_id: int | None = None

    def differs_from(self, other: "Fingerprint") -> bool:
        """Return True if a manual grade given for `other` must be confirmed.

        A computed output may change because of an unseeded generator, so it counts only if the
        code has changed too. Within one attempt, an output change is not the student's.
        """
        if self.answer_hash != other.answer_hash:
            return True
        if self.attempt_id == other.attempt_id or self.output_hash == other.output_hash:
            return False
        return other.has_saved_output or self.code_hash != other.code_hash


def group_exercise_cells(notebook: NotebookNode) -> dict[str, list[NotebookNode]]:
    """Return each exercise's solution cells followed by its grade cell, by that cell's grade id."""
    exercises = {}
    pending_cells = []
    for cell in notebook.cells:
        if is_solution_cell(cell) or is_grade_cell(cell):
            pending_cells.append(cell)
        if is_grade_cell(cell):
            exercises[get_grade_id(cell)] = pending_cells
            pending_cells = []
    return exercises


def compute_fingerprints(notebook: NotebookNode, attempt_id: int | None) -> dict[str, Fingerprint]:
    """Return the fingerprint of each exercise in an executed notebook, by grade id."""
    cells = [cell for cell in notebook.cells if "withdrawn" not in cell.metadata]
    code_cells = [cell for cell in cells if cell.cell_type == "code" and not is_test_cell(cell)]
    code_hash = hash_json(list(map(_get_content, code_cells)))
    fingerprints = {}
    for grade_id, exercise_cells in group_exercise_cells(notebook).items():
        grade_cell = exercise_cells[-1]
        added_cells = _find_related_student_cells(exercise_cells, cells)
        answer_cells = [*filter(_is_answered, exercise_cells), *added_cells]
        output_cells = [*exercise_cells, *filter(has_keep_output_tag, added_cells)]
        points = float(grade_cell.metadata.nbgrader.points)
        has_passed = is_test_cell(grade_cell) and not get_error_messages(grade_cell)
        fingerprints[grade_id] = Fingerprint(
            answer_hash=hash_json([list(map(_get_content, answer_cells)), points, has_passed]),
            output_hash=hash_json(list(map(_get_output_texts, output_cells))),
            code_hash=code_hash,
            has_saved_output=any(map(has_keep_output_tag, output_cells)),
            attempt_id=attempt_id,
        )
    return fingerprints


def hash_student_content(notebook: NotebookNode) -> str:
    """Return a hash of a reconstructed notebook that running or saving the submission keeps."""
    return hash_json(
        [
            (_get_content(cell), has_keep_output_tag(cell) and cell.metadata.get("saved"))
            for cell in notebook.cells
        ]
    )


def hash_written_answers(notebook: NotebookNode) -> dict[str, str]:
    """Return a hash of each long written answer that ignores spacing, case and punctuation."""
    hashes = {}
    for cell in notebook.cells:
        if is_solution_cell(cell) and cell.cell_type == "markdown":
            answer = cell.source.partition("**Marking")[0]  # a source notebook's rubric follows
            letters = re.sub(r"[\W_]", "", answer.casefold())
            if len(letters) >= MIN_COPIED_LENGTH:
                hashes[get_grade_id(cell)] = hash_json(letters)
    return hashes


def hash_json(value: object) -> str:
    """Return a short hash of a JSON-serializable value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def is_unchanged_stub(cell: NotebookNode) -> bool:
    """Return True if a solution cell of a reconstructed notebook is still as it was released."""
    return bool(cell.metadata.nbgrader.get("checksum") == compute_checksum(cell))


def _find_related_student_cells(
    exercise_cells: list[NotebookNode], cells: list[NotebookNode]
) -> list[NotebookNode]:
    """Return the student's added cells that may be part of the answer to an exercise."""
    added_cells = list(filter(is_student_added_cell, cells))
    if not any(map(_is_answered, exercise_cells)):
        return added_cells
    related_cells = []
    for index, cell in enumerate(cells):
        if any(cell is exercise_cell for exercise_cell in exercise_cells):
            related_cells += get_adjacent_student_cells(index, cells)
    if exercise_cells[-1].cell_type == "markdown":  # a written answer may continue anywhere
        related_cells += [cell for cell in added_cells if cell.cell_type == "markdown"]
    return related_cells


def _is_answered(cell: NotebookNode) -> bool:
    if not is_solution_cell(cell) or is_unchanged_stub(cell):
        return False
    return MISPLACED_ANSWER_PLACEHOLDER not in cell.source


def _get_content(cell: NotebookNode) -> object:
    if cell.cell_type == "markdown":
        return sanitize_markdown(normalize_source(cell), cell.get("attachments") or {})
    return normalize_source(cell), has_keep_output_tag(cell)


def _get_output_texts(cell: NotebookNode) -> list[str]:
    """Return each output's content without white space."""
    texts = []
    for output in cell.get("outputs", []):
        text = (
            output.get("text") or output.get("evalue") or "".join(output.get("data", {}).values())
        )
        texts.append("".join(text.split()))
    return texts
