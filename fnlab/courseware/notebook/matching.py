"""Matching a student's cells to release cells, even if an editor has removed ids or metadata."""

import re
from collections.abc import Sequence, Set
from enum import Enum, auto

from nbformat import NotebookNode

from fnlab.courseware.notebook.cell_checksums import compute_cell_checksum
from fnlab.courseware.notebook.cells import (
    find_function_names,
    get_grade_id,
    is_generated_cell,
    is_solution_cell,
    normalize_source,
)

MIN_QUESTION_FRAGMENT_LENGTH = 20  # a shorter answer may occur in the question by chance


class _KeyType(Enum):
    GRADE_ID = auto()
    EXERCISE_NAME = auto()
    SOURCE = auto()
    CELL_ID = auto()


def match_cells(
    student_cells: Sequence[NotebookNode],
    release_cells: Sequence[NotebookNode],
    base_checksums: Set[str],
) -> list[int | None]:
    """Return, for each student cell, the index of its release cell, or None if it has none.

    `base_checksums` are those of the release that the student started from, which may be older
    than `release_cells`.
    """
    matcher = _CellMatcher(student_cells, release_cells)
    matcher.match_by_keys()
    matcher.match_by_heading_labels()
    matcher.match_solution_cells(base_checksums)
    return matcher.matches


class _CellMatcher:
    """The state that the matching passes share. `matches[i]` belongs to `student_cells[i]`."""

    def __init__(
        self, student_cells: Sequence[NotebookNode], release_cells: Sequence[NotebookNode]
    ) -> None:
        self.student_cells = student_cells
        self.release_cells = release_cells
        self.matches: list[int | None] = [None] * len(student_cells)

    def match_by_keys(self) -> None:
        """Match each cell by its most reliable key that exactly one release cell has."""
        indices_by_key: dict[tuple[_KeyType, str], list[int]] = {}
        for release_index, cell in enumerate(self.release_cells):
            for key in _get_keys(cell):
                indices_by_key.setdefault(key, []).append(release_index)
        for index, cell in enumerate(self.student_cells):
            for key in _get_keys(cell):
                if len(indices_by_key.get(key, [])) == 1:
                    self.matches[index] = indices_by_key[key][0]
                    break

    def match_by_heading_labels(self) -> None:
        """Match edited questions that have no cell id by a label such as "Question A"."""
        indices_by_label = {
            _get_heading_label(cell): release_index
            for release_index, cell in enumerate(self.release_cells)
            if release_index not in self.matches
        }
        for index in self._get_unmatched_indices():
            label = _get_heading_label(self.student_cells[index])
            if label:
                self.matches[index] = indices_by_label.get(label)

    def match_solution_cells(self, base_checksums: Set[str]) -> None:
        """Match answers by their position below a question, or by the functions they define."""
        # Unmatched cells of the base release belong to a withdrawn exercise.
        withdrawn_indices = {
            index
            for index in self._get_unmatched_indices()
            if compute_cell_checksum(self.student_cells[index]) in base_checksums
        }
        for release_index, cell in enumerate(self.release_cells):
            if not is_solution_cell(cell):
                continue
            candidates = self._find_cells_below(release_index - 1, withdrawn_indices)
            if cell.cell_type == "markdown":
                answer_indices = self._select_written_answers(release_index, candidates)
            else:
                answer_indices = self._select_code_answers(release_index, candidates)
            for index in answer_indices:
                self.matches[index] = release_index

    def _get_unmatched_indices(self) -> list[int]:
        return [index for index, match in enumerate(self.matches) if match is None]

    def _find_cells_below(self, question_index: int, withdrawn_indices: Set[int]) -> list[int]:
        """Return the student's indices from a question up to the next cell of the assignment."""
        if question_index not in self.matches:
            return []
        indices = []
        for index in range(self.matches.index(question_index) + 1, len(self.matches)):
            match = self.matches[index]
            if match is None:
                if index in withdrawn_indices or is_solution_cell(self.student_cells[index]):
                    break
            elif not _is_written_answer(self.release_cells[match]):
                break
            indices.append(index)
        return indices

    def _select_written_answers(self, release_index: int, candidates: list[int]) -> list[int]:
        """Select all text below the question, including duplicates of another solution cell."""
        question = normalize_source(self.release_cells[release_index - 1])
        indices = []
        for index in candidates:
            cell = self.student_cells[index]
            if cell.cell_type == "code" or is_generated_cell(cell):
                continue
            if _is_question_fragment(cell, question):
                continue
            match = self.matches[index]
            if match is None or self.matches.count(match) > 1:
                indices.append(index)
        return indices

    def _select_code_answers(self, release_index: int, candidates: list[int]) -> list[int]:
        """Select the cells that define the solution's functions, or else the first candidate."""
        if release_index in self.matches:
            return []
        code_indices = [
            index
            for index in self._get_unmatched_indices()
            if self.student_cells[index].cell_type == "code"
        ]
        function_names = set(find_function_names(self.release_cells[release_index]))
        if not function_names:
            return [index for index in code_indices if index in candidates][:1]
        return [
            index
            for index in code_indices
            if function_names.intersection(find_function_names(self.student_cells[index]))
        ]


def _is_written_answer(cell: NotebookNode) -> bool:
    return is_solution_cell(cell) and cell.cell_type == "markdown"


def _is_question_fragment(cell: NotebookNode, question: str) -> bool:
    """Return True if the cell results from splitting the question's cell."""
    return len(cell.source) >= MIN_QUESTION_FRAGMENT_LENGTH and normalize_source(cell) in question


def _get_heading_label(cell: NotebookNode) -> str:
    match = re.match(r"## ([^.\n]+)\. .*\([\d.]+ points?\)", cell.source)
    return match[1] if match else ""


def _get_keys(cell: NotebookNode) -> list[tuple[_KeyType, str]]:
    """Return the cell's non-empty keys, most reliable first."""
    decorator = re.match(r"""\s*@checks\.exercise\(\s*["'](\w+)""", cell.source)
    cell_id = cell.metadata.get("original_id", cell.get("id", ""))
    keys = [
        (_KeyType.GRADE_ID, get_grade_id(cell)),
        (_KeyType.EXERCISE_NAME, decorator[1] if decorator else ""),
        (_KeyType.SOURCE, normalize_source(cell)),
        (_KeyType.CELL_ID, cell_id),  # last, because some editors renumber cells
    ]
    return [(key_type, value) for key_type, value in keys if value]
