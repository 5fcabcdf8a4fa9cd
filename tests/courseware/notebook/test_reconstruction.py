"""Reading and reconstructing malformed notebooks, and notebooks that other editors saved."""

import copy
import json
import random

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell
from nbformat.validator import iter_validate

from fnlab.courseware.errors import UserError
from fnlab.courseware.notebook.cells import is_student_added_cell, read_notebook
from fnlab.courseware.notebook.reconstruction import reconstruct_notebook
from tests.course import CAPSTONE, ROOT, find_cell, get_student_version_path
from tests.courseware.student.helpers import fill_in_answers, get_cell_index
from tests.grading.course_fixture import UNIT, WRITTEN_QUESTION

SURROGATE = "\ud800"
MUTATION_VALUES = [
    *(None, True, -1, 10**400, float("nan"), "", "a,b", "{0}", "x" * 100, SURROGATE, "\0"),
    *("code", "markdown", "raw", "own-0", "keep-output", WRITTEN_QUESTION),
    f"![a](attachment:{SURROGATE})",
    *([], [[]], [None, 1], ["a", "a"], [SURROGATE], {}, {SURROGATE: {"image/png": SURROGATE}}),
    {"image/svg+xml": [SURROGATE, 1]},
    {"solution": [1], "grade": "yes", "points": "many", "grade_id": {}},
    [{"data": {"text/plain": SURROGATE}}, {"ename": [], "evalue": SURROGATE}, {"text": {}}],
]
MUTATION_KEYS = ["", SURROGATE, "id", "tags", "nbgrader", "attachments", "outputs", "cell_type"]
DEEPNOTE_FOOTER = (
    "<a style='display:flex' href='https://deepnote.com?utm_source=created-in-deepnote-cell'>\n"
    "<img alt='Created in deepnote.com' src='data:image/svg+xml;base64,AAAA' > </img>\n"
    "Created in <span style='font-weight:600'>Deepnote</span></a>"
)
COLAB_BADGE = (
    '<a href="https://colab.research.google.com/github/a/b/blob/main/c.ipynb" target="_parent">'
    '<img src="https://colab.research.google.com/assets/colab-badge.svg" alt="Open In Colab"/></a>'
)


def read_release(unit=UNIT):
    return nbformat.read(get_student_version_path(unit, ROOT / ".handout"), 4)


def reconstruct(document, assignment):
    return reconstruct_notebook(read_notebook(json.dumps(document).encode()), assignment)


def assert_valid(notebook):
    """Assert what `nbformat.validate` does, without its repair of cell ids."""
    document = json.loads(json.dumps(notebook, ensure_ascii=False, allow_nan=False).encode())
    assert list(iter_validate(document)) == []
    assert len({cell.id for cell in notebook.cells}) == len(notebook.cells)


def find_entries(value):
    """Yield the container and key of each value in a JSON document."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from find_entries(value[key])


def mutate_document(document, rng):
    for container, key in rng.sample(list(find_entries(document)), k=rng.choice([1, 10, 60])):
        if isinstance(container, dict) and rng.random() < 0.2:
            container[rng.choice(MUTATION_KEYS)] = container.pop(key, None)
        else:
            container[key] = copy.deepcopy(rng.choice(MUTATION_VALUES))


@pytest.mark.parametrize("unit", [UNIT, CAPSTONE])
def test_reconstruct_notebook_mutated_json_gives_valid_notebook(unit):
    assignment = read_release(unit)
    submission = read_release(unit)
    if unit == UNIT:
        fill_in_answers(submission)
    for cell in submission.cells[::2]:
        cell.source += "\nedited"
    rng = random.Random(0)
    valid_count = 0
    for _ in range(150):
        document = json.loads(json.dumps(submission))
        mutate_document(document, rng)
        try:
            notebook = read_notebook(json.dumps(document).encode())
        except UserError:
            continue
        assert_valid(notebook)
        assert_valid(reconstruct_notebook(notebook, assignment))
        valid_count += 1
    assert valid_count > 100
    assert assignment == read_release(unit)


def test_reconstruct_notebook_surrogate_in_attachment_name_keeps_image():
    submission = read_release()
    find_cell(submission, WRITTEN_QUESTION).update(
        source=f"![a](attachment:{SURROGATE}.svg)",
        attachments={f"{SURROGATE}.svg": {"image/svg+xml": "<svg/>"}},
    )

    answer = find_cell(reconstruct(submission, read_release()), WRITTEN_QUESTION)

    assert answer.source == "![a](attachment:picture-1)"
    assert answer.attachments == {"picture-1": {"image/svg+xml": "<svg/>"}}


@pytest.mark.parametrize("depth", [400, 900, 1400, 5000, 100_000])
@pytest.mark.parametrize("field", ["source", "outputs", "attachments", "metadata"])
def test_read_notebook_deep_nesting_raises_only_user_error(depth, field):
    content = f'{{"cells": [{{"{field}": {"[" * depth}{"]" * depth}}}]}}'.encode()
    try:
        notebook = read_notebook(content)
    except UserError:
        assert depth > 400
    else:
        assert_valid(reconstruct_notebook(notebook, read_release()))


@pytest.mark.parametrize("content", [b"", b"\xff\xfe\x00", b"[]", b'{"cells": 1}', b"9" * 5000])
def test_read_notebook_invalid_file_raises_user_error(content):
    with pytest.raises(UserError, match="the file is"):
        read_notebook(content)


def test_reconstruct_notebook_assignment_without_cell_ids_gives_valid_notebook():
    assignment = read_release()
    assignment.nbformat_minor = 4
    for cell in assignment.cells:
        del cell["id"]
    submission = read_release()
    fill_in_answers(submission)
    assert_valid(reconstruct(submission, assignment))


@pytest.mark.parametrize("source", [DEEPNOTE_FOOTER, COLAB_BADGE])
@pytest.mark.parametrize("is_below_question", [True, False])
def test_reconstruct_notebook_editor_cell_is_not_an_answer(source, is_below_question):
    submission = read_release()
    index = get_cell_index(submission, WRITTEN_QUESTION) + 1 if is_below_question else 0
    submission.cells.insert(index, new_markdown_cell(source))

    notebook = reconstruct(submission, read_release())

    assert notebook.cells == read_release().cells
    assert notebook.metadata.fnlab["notes"] == []


@pytest.mark.parametrize("source", [DEEPNOTE_FOOTER, COLAB_BADGE])
def test_reconstruct_notebook_text_in_editor_cell_is_kept(source):
    submission = read_release()
    submission.cells.append(new_markdown_cell(f"My answer. {source}"))

    last_cell = reconstruct(submission, read_release()).cells[-1]

    assert is_student_added_cell(last_cell)
    assert last_cell.source.startswith("My answer.")
