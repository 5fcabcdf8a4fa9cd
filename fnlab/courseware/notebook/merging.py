"""Three-way merge of a student's notebook and a release, based on the earlier release."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Set
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from fnlab.courseware.errors import UserError
from fnlab.courseware.notebook.cell_checksums import (
    compute_cell_checksum,
    compute_cell_checksums,
    get_release_checksums,
    record_release_checksums,
)
from fnlab.courseware.notebook.cells import (
    UPDATE_NOTICE_TAG,
    get_cell_titles,
    get_grade_id,
    get_short_title,
    is_solution_cell,
    normalize_source,
)
from fnlab.courseware.notebook.matching import match_cells
from fnlab.courseware.notebook.normalization import (
    assign_cell_ids,
    get_field,
    normalize_notebook,
    parse_notebook_json,
)

RawCell = dict[str, Any]  # a cell's JSON as stored, with its outputs and all of its metadata


def add_release_checksums(release_content: bytes) -> bytes:
    """Return a released notebook's file content with the checksums of its cells recorded."""
    try:
        notebook = nbformat.reads(release_content.decode(), 4)
    except ValueError:
        raise UserError("its release is corrupt. Run `fnlab update path/to/the.zip`") from None
    record_release_checksums(notebook)
    return (nbformat.writes(notebook) + "\n").encode()


def has_student_changes(notebook: NotebookNode, release_checksums: Set[str]) -> bool:
    """Return True if the checksum of any non-empty cell is not in `release_checksums`."""
    return any(
        normalize_source(cell) and compute_cell_checksum(cell) not in release_checksums
        for cell in notebook.cells
    )


def merge_notebook(
    student_content: bytes, release_content: bytes, base_checksums: Set[str]
) -> tuple[bytes, list[str]]:
    """Return the release with the student's work merged into it, and messages for the student.

    `base_checksums` are those of the release that the student started from. Only cells with such
    a checksum are replaced or removed. All others keep their source, outputs and attachments.
    """
    student_document = parse_notebook_json(student_content)
    release_document = parse_notebook_json(release_content)
    merger = _NotebookMerger(student_document, release_document, base_checksums)
    cells = merger.merge_cells()
    metadata = get_field(student_document, "metadata", dict) | release_document["metadata"]
    document = release_document | {"cells": cells, "metadata": metadata, "nbformat_minor": 5}
    try:
        content = (json.dumps(document, indent=1) + "\n").encode()
    except RecursionError:
        raise UserError("the notebook's JSON is nested too deeply") from None
    return content, list(dict.fromkeys(merger.messages))


def find_changed_sections(release: NotebookNode, base_checksums: Set[str]) -> list[str]:
    """Return the titles of the sections with a cell whose checksum is not in `base_checksums`."""
    changed_indices = [
        index
        for index, cell in enumerate(release.cells)
        if compute_cell_checksum(cell) not in base_checksums
    ]
    return _get_section_titles(release, changed_indices)


def find_incomplete_sections(notebook: NotebookNode, release: NotebookNode) -> list[str]:
    """Return the titles of the sections of `release` with a cell that `notebook` lacks."""
    matches = match_cells(notebook.cells, release.cells, get_release_checksums(notebook))
    present_indices = {
        match
        for cell, match in zip(notebook.cells, matches, strict=True)
        if match is not None and not _is_erased(cell, release.cells[match])
    }
    # Identical release cells without ids cannot be matched, but they are not missing.
    present_checksums = compute_cell_checksums(notebook)
    missing_indices = [
        index
        for index, cell in enumerate(release.cells)
        if index not in present_indices
        and (is_solution_cell(cell) or compute_cell_checksum(cell) not in present_checksums)
    ]
    return _get_section_titles(release, missing_indices)


class _NotebookMerger:
    """The state of one merge. Normalized cells are compared, and raw cells are copied."""

    def __init__(
        self,
        student_document: dict[str, Any],
        release_document: dict[str, Any],
        base_checksums: Set[str],
    ) -> None:
        self.student_cells = normalize_notebook(student_document).cells
        self.raw_student_cells = student_document["cells"]
        self.release = normalize_notebook(release_document)
        self.raw_release_cells = release_document["cells"]
        self.base_checksums = base_checksums
        self.matches = match_cells(self.student_cells, self.release.cells, base_checksums)
        self.messages: list[str] = []

    def merge_cells(self) -> list[RawCell]:
        """Return the merged cells, and append to `messages`."""
        primary_indices = self._select_primary_cells()
        added_cells = self._collect_added_cells(primary_indices)
        cells = added_cells[-1]
        for release_index, raw_release_cell in enumerate(self.raw_release_cells):
            if release_index in primary_indices:
                cells += self._merge_cell(release_index, primary_indices[release_index])
            else:
                cells.append(raw_release_cell)
            cells += added_cells[release_index]
        assign_cell_ids(cells)
        return cells

    def _select_primary_cells(self) -> dict[int, int]:
        """Map each matched release index to the index of the student cell that represents it.

        Of several matches, prefer one with the grade id, and then the first that is in order.
        """
        primary_indices: dict[int, int] = {}
        for release_index, release_cell in enumerate(self.release.cells):
            indices = [index for index, match in enumerate(self.matches) if match == release_index]
            if not indices:
                continue
            grade_id = get_grade_id(release_cell)
            indices = [
                index for index in indices if get_grade_id(self.student_cells[index]) == grade_id
            ] or indices
            previous_index = primary_indices.get(release_index - 1, -1)
            ordered_indices = [index for index in indices if index > previous_index]
            primary_indices[release_index] = (ordered_indices or indices)[0]
        return primary_indices

    def _collect_added_cells(self, primary_indices: dict[int, int]) -> dict[int, list[RawCell]]:
        """Group the other student cells by the release index before them; -1 if there is none."""
        release_indices = {index: release_index for release_index, index in primary_indices.items()}
        obsolete_checksums = self.base_checksums - compute_cell_checksums(self.release)
        added_cells = defaultdict(list)
        anchor_index = -1
        for index, cell in enumerate(self.student_cells):
            if index in release_indices:
                anchor_index = release_indices[index]
                continue
            if compute_cell_checksum(cell) in obsolete_checksums:
                continue
            raw_cell = self.raw_student_cells[index]
            if not is_solution_cell(cell):
                raw_cell = _remove_release_metadata(raw_cell)
            elif self.matches[index] is None:
                raw_cell = _remove_release_metadata(raw_cell)
                self.messages.append(f"{get_grade_id(cell)} is withdrawn, and your answer is kept")
            added_cells[anchor_index].append(raw_cell)
        return added_cells

    def _merge_cell(self, release_index: int, student_index: int) -> list[RawCell]:
        """Return the cells that replace one release cell and its primary student cell."""
        release_cell = self.release.cells[release_index]
        raw_release_cell = self.raw_release_cells[release_index]
        student_cell = self.student_cells[student_index]
        raw_student_cell = self.raw_student_cells[student_index]
        is_corrected = compute_cell_checksum(release_cell) not in self.base_checksums
        is_edited = compute_cell_checksum(student_cell) not in self.base_checksums
        if (is_corrected and not is_edited) or _is_erased(student_cell, release_cell):
            return [raw_release_cell]

        merged_cell = _copy_release_metadata(raw_release_cell, raw_student_cell)
        student_source = normalize_source(student_cell)
        if not is_corrected or student_source == normalize_source(release_cell):
            return [merged_cell]
        if not is_solution_cell(release_cell):
            self.messages.append("a cell that you edited is corrected, and yours is kept below it")
            return [raw_release_cell, _remove_release_metadata(raw_student_cell)]
        starter_code = _get_starter_code(release_cell)
        if starter_code in student_source:
            return [merged_cell]
        title = get_short_title(get_cell_titles(self.release)[get_grade_id(release_cell)])
        self.messages.append(f"read the notice above your answer to {title}")
        return [_create_notice(starter_code), merged_cell]


def _is_erased(student_cell: NotebookNode, release_cell: NotebookNode) -> bool:
    """Return True if the student has deleted all the text of a question."""
    if release_cell.cell_type != "markdown" or is_solution_cell(release_cell):
        return False
    return bool(normalize_source(release_cell)) and not normalize_source(student_cell)


def _get_section_titles(notebook: NotebookNode, cell_indices: Iterable[int]) -> list[str]:
    """Return the distinct short titles of the sections that contain the cells."""
    titles = []
    title = "the introduction"
    for cell in notebook.cells:
        heading = re.search(r"^## +(.*)", cell.source, re.M)
        if heading and cell.cell_type == "markdown":
            title = get_short_title(heading[1])
        titles.append(title)
    return list(dict.fromkeys(titles[index] for index in cell_indices))


def _get_starter_code(solution_cell: NotebookNode) -> str:
    """Return the source before the answer's placeholder, such as a signature and docstring."""
    source = normalize_source(solution_cell)
    return re.split("# YOUR CODE HERE|YOUR ANSWER HERE", source)[0].rstrip()


def _create_notice(starter_code: str) -> RawCell:
    source = (
        "**The starter code below has been corrected since you answered.** Your answer is "
        f"unchanged, so check it against the new version:\n\n```python\n{starter_code}\n```"
    )
    return new_markdown_cell(source, metadata={"tags": [UPDATE_NOTICE_TAG], "editable": False})


def _copy_release_metadata(release_cell: RawCell, student_cell: RawCell) -> RawCell:
    """Return `student_cell` with the id and metadata of `release_cell`."""
    defaults = dict(new_code_cell()) if student_cell.get("cell_type") == "code" else {}
    metadata = get_field(student_cell, "metadata", dict) | release_cell["metadata"]
    return defaults | student_cell | {"id": release_cell.get("id"), "metadata": metadata}


def _remove_release_metadata(cell: RawCell) -> RawCell:
    """Return `cell` as a student-added cell: editable, and without nbgrader metadata."""
    metadata = get_field(cell, "metadata", dict)
    if "nbgrader" not in metadata:
        return cell | {"metadata": metadata}
    return cell | {"metadata": {"tags": metadata.get("tags", [])}, "id": ""}
