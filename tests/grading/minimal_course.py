"""A course of two small units, in which a notebook's automatic score can be chosen freely.

It is graded by the real code, in a fraction of the time that a real unit takes.
"""

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tests.course import copy_course

UNIT, OTHER_UNIT = UNITS = "01_first", "02_second"
TEST_COUNT, TEST_POINTS = 8, 10
QUESTION, QUESTION_POINTS = "question", 20
STUB_ANSWER = "YOUR ANSWER HERE"
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def make_nbgrader_cell(factory, grade_id, source, **flags):
    defaults = {"grade": False, "solution": False, "locked": False, "task": False}
    metadata = {"nbgrader": defaults | flags | {"grade_id": grade_id, "schema_version": 3}}
    return factory(source, id=grade_id, metadata=metadata)


def make_notebook(unit, function_body, written_answer):
    function = f"get_score_{unit}"
    cells = [
        new_markdown_cell(f"# Unit {unit}", id="title"),
        make_nbgrader_cell(new_code_cell, "setup", "import math", locked=True),
        make_nbgrader_cell(
            new_code_cell, function, f"def {function}():\n{function_body}", solution=True
        ),
    ]
    for number in range(1, TEST_COUNT + 1):
        source = f"assert {function}() >= {number * TEST_POINTS}"
        flags = {"grade": True, "locked": True, "points": TEST_POINTS}
        cells.append(make_nbgrader_cell(new_code_cell, f"test_{number}", source, **flags))
    flags = {"grade": True, "solution": True, "points": QUESTION_POINTS}
    cells.append(new_markdown_cell("## Question A. Why?", id="prompt"))
    question_id = QUESTION if unit == UNIT else "other_question"
    cells.append(make_nbgrader_cell(new_markdown_cell, question_id, written_answer, **flags))
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def make_work(score, written_answer=STUB_ANSWER, unit=UNIT):
    """Return a submitted file. Without a written answer its score is final at once."""
    return nbformat.v4.writes(make_notebook(unit, f"    return {score}", written_answer)).encode()


def create_minimal_course(root):
    root.mkdir(parents=True)
    copy_course(root, [])
    solution = "    ### BEGIN SOLUTION\n    return 100\n    ### END SOLUTION"
    for unit in UNITS:
        path = root / "solutions" / unit / f"{unit}.ipynb"
        path.parent.mkdir(parents=True)
        nbformat.write(make_notebook(unit, solution, "The model answer."), path)
    return root
