"""Reconstructing a submission from the assignment and the student's answers and added cells."""

import copy
import re
from collections import defaultdict
from dataclasses import dataclass

from nbformat import NotebookNode, from_dict

from fnlab.courseware.notebook.cell_checksums import compute_cell_checksum, get_release_checksums
from fnlab.courseware.notebook.cells import (
    KEEP_OUTPUT_TAG,
    MISPLACED_ANSWER_PLACEHOLDER,
    STUDENT_CELL_ID_PREFIX,
    find_function_names,
    get_cell_titles,
    get_grade_id,
    get_short_title,
    has_keep_output_tag,
    is_generated_cell,
    is_grade_cell,
    is_locked_cell,
    is_solution_cell,
    is_test_cell,
    normalize_source,
    remove_hidden_tests,
)
from fnlab.courseware.notebook.markdown_sanitizer import has_missing_image, sanitize_markdown
from fnlab.courseware.notebook.matching import match_cells
from fnlab.courseware.notebook.metadata import FnlabMetadata
from fnlab.courseware.notebook.normalization import assign_cell_ids

MIN_SIMILARITY = 0.25  # for a notebook to be a submission of an assignment
SKIP_EXECUTION_TAG = "skip-execution"
SOURCE_DELIMITER_PATTERN = re.compile(
    r"BEGIN (SOLUTION|HIDDEN TESTS|MARK SCHEME)|\*\*Marking scheme|# Marking:"
)
CHECK_FUNCTION_PATTERN = re.compile(r"^@checks\.exercise.*\ndef .*(\n[ \t].*|\n(?=\n))*", re.M)


@dataclass
class _SubmittedCell:
    """A copy of one cell of the submission, and its matching state."""

    cell: NotebookNode
    index: int  # in the submission
    release_index: int | None  # of the matching cell in the assignment
    is_merged: bool = False  # whether the matching cell now has all of this cell's content


def compute_similarity(submission: NotebookNode, assignment: NotebookNode) -> float:
    """Return the fraction of solution cells whose grade id or function is in `submission`."""
    submitted_names = {name for cell in submission.cells for name in _get_names(cell)}
    solution_cells = list(filter(is_solution_cell, assignment.cells))
    match_count = sum(1 for cell in solution_cells if submitted_names & _get_names(cell))
    return match_count / max(len(solution_cells), 1)


def reconstruct_notebook(submission: NotebookNode, assignment: NotebookNode) -> NotebookNode:
    """Return a copy of `assignment` that contains the answers of `submission`.

    `submission` is a result of `read_notebook`. Neither argument is modified. Each student-added
    cell is kept after the release cell that it followed, and unedited cells of an earlier release
    are removed. Irregularities are listed in the `notes` of the result's fnlab metadata.
    """
    notebook = from_dict(assignment)  # a deep copy, several times faster than copy.deepcopy
    cells = notebook.cells
    titles = {key: get_short_title(title) for key, title in get_cell_titles(assignment).items()}
    submitted_cells = _match_submitted_cells(submission, cells)
    has_markers = any(SOURCE_DELIMITER_PATTERN.search(item.cell.source) for item in submitted_cells)

    notes = []
    for index, cell in enumerate(cells):
        versions = [item for item in submitted_cells if item.release_index == index]
        conflict_count = _merge_versions(index, cells, versions, submitted_cells)
        if is_solution_cell(cell) and not versions:
            notes.append(f"the cell for {titles[get_grade_id(cell)]} is missing")
        elif is_solution_cell(cell) and conflict_count:
            notes.append(f"{titles[get_grade_id(cell)]} is in {conflict_count} cells; all are kept")

    added_cells = _collect_added_cells(submitted_cells, cells)
    for cell in _find_misplaced_answers(cells, assignment.cells, added_cells):
        # An unedited solution cell would get a score of 0 without manual grading.
        template = "# {}" if cell.cell_type == "code" else "*{}*"
        cell.source = template.format(MISPLACED_ANSWER_PLACEHOLDER)
        notes.append(f"{titles[get_grade_id(cell)]} may be answered in another cell")

    notebook.cells = list(added_cells[-1])
    for index, cell in enumerate(cells):
        notebook.cells += [cell, *added_cells[index]]
    assign_cell_ids(notebook.cells)
    notebook.nbformat_minor = max(notebook.nbformat_minor, 5)  # the first version with cell ids
    if any(has_missing_image(cell.source) for cell in notebook.cells):
        notes.append("an image is missing; the text says where")
    notebook.metadata.fnlab = FnlabMetadata(notes=notes, has_markers=has_markers)
    return notebook


def _get_names(cell: NotebookNode) -> set[str]:
    return {get_grade_id(cell), *find_function_names(cell)}


def _match_submitted_cells(
    submission: NotebookNode, release_cells: list[NotebookNode]
) -> list[_SubmittedCell]:
    """Return the submission's cells with their matches. Unedited cells get an empty source."""
    cells = [
        copy.copy(cell)
        for cell in submission.cells
        if (cell.source.strip() or get_grade_id(cell)) and not is_generated_cell(cell)
    ]
    base_checksums = get_release_checksums(submission)
    matches = match_cells(cells, release_cells, base_checksums)
    for cell in cells:
        if compute_cell_checksum(cell) in base_checksums:
            cell.source = ""
    return [_SubmittedCell(cell, index, matches[index]) for index, cell in enumerate(cells)]


def _merge_versions(
    index: int,
    cells: list[NotebookNode],
    versions: list[_SubmittedCell],
    submitted_cells: list[_SubmittedCell],
) -> int:
    """Copy the submitted `versions` of `cells[index]` into that cell, if it is editable.

    Return the number of code versions if they conflict, and otherwise 0.
    """
    cell = cells[index]
    for version in versions:
        if is_test_cell(cell):
            version.cell.source = _extract_student_code(version.cell, cell)
        version.is_merged = normalize_source(version.cell) in ("", normalize_source(cell))
    edited_versions = [version for version in versions if not version.is_merged]
    if not edited_versions or is_test_cell(cell) or is_locked_cell(cell):
        return 0

    if cell.cell_type == "markdown" and is_solution_cell(cell):
        _copy_content(cell, [version.cell for version in edited_versions])
        for version in edited_versions:
            version.is_merged = True
    elif cell.cell_type == "code":
        code_versions = [version for version in edited_versions if version.cell.cell_type == "code"]
        candidates = code_versions or edited_versions
        selected = _select_tested_version(candidates, _find_test(index, cells), submitted_cells)
        _copy_content(cell, [selected.cell])
        for version in edited_versions:
            version.is_merged = normalize_source(version.cell) == normalize_source(selected.cell)
        if not all(version.is_merged for version in candidates):
            return len(candidates)
    return 0


def _find_test(start: int, cells: list[NotebookNode]) -> int:
    """Return the index of the first test cell at or after `start`, or -1."""
    return next((index for index in range(start, len(cells)) if is_test_cell(cells[index])), -1)


def _select_tested_version(
    versions: list[_SubmittedCell], test_index: int, submitted_cells: list[_SubmittedCell]
) -> _SubmittedCell:
    """Return the last version above the student's copy of the test, or else the last version."""
    test_copies = [item for item in submitted_cells if item.release_index == test_index]
    stop = test_copies[0].index if test_copies else len(submitted_cells)
    versions_above = [version for version in versions if version.index < stop]
    return (versions_above or versions)[-1]


def _extract_student_code(submitted_test: NotebookNode, test: NotebookNode) -> str:
    """Return the code that the student added to a test cell, such as a misplaced answer."""
    if submitted_test.cell_type != "code":
        return ""
    if submitted_test.source.split() == remove_hidden_tests(test.source).split():
        return ""
    return CHECK_FUNCTION_PATTERN.sub("", submitted_test.source)


def _collect_added_cells(
    submitted_cells: list[_SubmittedCell], cells: list[NotebookNode]
) -> dict[int, list[NotebookNode]]:
    """Group the unmerged cells by the index of the release cell before them; -1 if none is."""
    added_cells = defaultdict(list)
    anchor_index = -1
    for item in submitted_cells:
        is_in_test = False
        if item.release_index is not None:
            is_in_test = is_test_cell(cells[item.release_index])
            if item.is_merged or not is_solution_cell(cells[item.release_index]):
                anchor_index = item.release_index
        if item.is_merged or not item.cell.source.strip():
            continue
        # From the first cell that needs the student's files, added cells may need them too.
        keep_output = any(map(has_keep_output_tag, cells[: anchor_index + 2]))
        # Code that was added to a test cell must run before the test.
        index = anchor_index - 1 if is_in_test else anchor_index
        added_cells[index].append(_create_added_cell(item, keep_output))
    return added_cells


def _create_added_cell(item: _SubmittedCell, keep_output: bool) -> NotebookNode:
    # nbformat's constructors validate each cell against the schema, which is slow.
    cell_id = f"{STUDENT_CELL_ID_PREFIX}{item.index}"
    cell = NotebookNode(id=cell_id, cell_type="markdown", metadata=NotebookNode())
    if item.cell.cell_type == "code":
        cell.update(cell_type="code", execution_count=None, outputs=[])
    if keep_output:
        cell.metadata.tags = [KEEP_OUTPUT_TAG]
    elif SKIP_EXECUTION_TAG in item.cell.metadata.tags:
        cell.metadata.tags = [SKIP_EXECUTION_TAG]
    if is_solution_cell(item.cell) and item.release_index is None:
        cell.metadata.withdrawn = True
    _copy_content(cell, [item.cell])
    return cell


def _find_misplaced_answers(
    cells: list[NotebookNode],
    original_cells: list[NotebookNode],
    added_cells: dict[int, list[NotebookNode]],
) -> list[NotebookNode]:
    """Return the unedited solution cells whose answer may be in another cell."""
    pairs = list(zip(cells, original_cells, strict=True))
    edited_cells = [cell for cell, original in pairs if cell.source != original.source]
    student_cells = [cell for group in added_cells.values() for cell in group] + edited_cells
    other_cell_types = {cell.cell_type for cell in student_cells if not is_solution_cell(cell)}
    defined_functions = set()
    for cell in student_cells:
        if cell.cell_type == "code":
            defined_functions.update(find_function_names(cell))

    misplaced_cells = []
    for index, (cell, original) in enumerate(pairs):
        if not is_solution_cell(cell) or cell.source != original.source:
            continue
        if is_grade_cell(cell):  # manually graded
            has_adjacent_cells = bool(added_cells.get(index - 1) or added_cells.get(index))
            is_misplaced = has_adjacent_cells or cell.cell_type in other_cell_types
        else:
            is_misplaced = not defined_functions.isdisjoint(find_function_names(cell))
        if is_misplaced:
            misplaced_cells.append(cell)
    return misplaced_cells


def _copy_content(target: NotebookNode, cells: list[NotebookNode]) -> None:
    """Set the content of `target` to the concatenation of the distinct sources of `cells`."""
    if has_keep_output_tag(target):
        target.metadata.saved = cells[0].metadata.saved
    if target.cell_type != "markdown":
        target.source = "\n\n".join(dict.fromkeys(cell.source for cell in cells))
        return
    sources = {}
    attachments = {}
    for index, cell in enumerate(cells):  # the prefix separates attachments of the same name
        sources[cell.source] = cell.source.replace("attachment:", f"attachment:{index}-")
        for name, mime_bundle in cell.get("attachments", {}).items():
            attachments[f"{index}-{name}"] = mime_bundle
    source = "\n\n".join(sources.values())
    target.source, target.attachments = sanitize_markdown(source, attachments)
