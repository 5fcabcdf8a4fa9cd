"""Properties of merging a student's notebook with a release, under random edits of both."""

import copy
import json

import nbformat
from hypothesis import given
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell

from fnlab.courseware.notebook.cell_checksums import get_release_checksums
from fnlab.courseware.notebook.cells import is_solution_cell, read_notebook
from fnlab.courseware.notebook.merging import (
    add_release_checksums,
    find_incomplete_sections,
    merge_notebook,
)
from tests.course import ROOT, get_student_version_path
from tests.grading.course_fixture import UNIT, serialize_notebook

BASE = nbformat.read(get_student_version_path(UNIT, ROOT / ".handout"), 4)
COMMON_ACTIONS = ["edit", "insert", "delete", "move"]


def generate_edits(actions):
    return st.lists(st.tuples(st.sampled_from(actions), st.integers(0, 99)), max_size=8)


STUDENT_EDITS = generate_edits([*COMMON_ACTIONS, "duplicate", "clear metadata"])
INSTRUCTOR_EDITS = generate_edits(COMMON_ACTIONS)


def apply_edits(edits, label):
    """Return a copy of BASE after `edits`. Each added line starts with `label`."""
    notebook = copy.deepcopy(BASE)
    for number, (action, position) in enumerate(edits):
        index = position % len(notebook.cells)
        cell = notebook.cells[index]
        if action == "edit":
            cell.source += f"\n{label} {number}"
        elif action == "insert":
            notebook.cells.insert(index, new_code_cell(f"{label} {number}"))
        elif action == "duplicate":
            notebook.cells.insert(index, copy.deepcopy(cell))
        elif action == "delete":
            del notebook.cells[index]
        elif action == "move":
            notebook.cells.append(notebook.cells.pop(index))
        else:
            cell.metadata.clear()
    return notebook


def merge_into_release(notebook, release):
    release_content = add_release_checksums(serialize_notebook(release))
    content = json.dumps(notebook).encode()
    base_checksums = get_release_checksums(read_notebook(content))
    return merge_notebook(content, release_content, base_checksums)[0]


def get_labelled_sources(cells, label):
    return sorted(cell.source for cell in cells if f"{label} " in cell.source)


@given(STUDENT_EDITS, INSTRUCTOR_EDITS)
def test_merge_notebook_keeps_each_edited_cell_once(student_edits, instructor_edits):
    notebook = apply_edits(student_edits, "STUDENT")
    release = apply_edits(instructor_edits, "INSTRUCTOR")

    merged = nbformat.reads(merge_into_release(notebook, release).decode(), 4)

    nbformat.validate(merged)
    expected_sources = get_labelled_sources(notebook.cells, "STUDENT")
    assert get_labelled_sources(merged.cells, "STUDENT") == expected_sources
    questions = [cell for cell in release.cells if not is_solution_cell(cell)]
    corrections = get_labelled_sources(questions, "INSTRUCTOR")
    assert set(corrections) <= {cell.source for cell in merged.cells}


@given(STUDENT_EDITS)
def test_merge_notebook_restores_all_deleted_cells(student_edits):
    merged = merge_into_release(apply_edits(student_edits, "STUDENT"), BASE)
    assert find_incomplete_sections(read_notebook(merged), BASE) == []
