"""Helpers that build course directories, run fnlab in them and edit their notebooks."""

import shutil
import subprocess
import sys
import zipfile

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from tests.course import ROOT, UNITS, find_cell, get_nbgrader_metadata
from tests.grading.course_fixture import (
    RAMP,
    UNIT,
    WRITTEN_QUESTION,
    CourseFixture,
    make_correct_notebook,
)

ASSIGNMENT = f"assignments/{UNIT}/{UNIT}.ipynb"
LESSON = f"notebooks/{UNIT}.ipynb"
ATTACHMENTS = {"sketch.png": {"image/png": "iVBORw0KGgo="}}
ADDED_CODE = "my_idea = 1"
ADDED_TEXT = "My closing note."
CORRECTION = "Take N to be whole."
CORRECT_RAMP_SOURCE = find_cell(make_correct_notebook(), RAMP).source


def create_instructor_course(directory):
    """Return a course with all the files that `fnlab release --bundle` reads."""
    course = CourseFixture(directory)
    for name in ("fnlab", "notebooks", "docs"):
        shutil.copytree(ROOT / name, course.root / name, ignore=shutil.ignore_patterns("__pyc*"))
    for name in ("Makefile", "pyproject.toml", "environment.yml", ".gitignore", ".gitattributes"):
        shutil.copy(ROOT / name, course.root)
    return course


def copy_released_files(root):
    """Copy two released assignments and one lesson to `root`/.handout."""
    for unit in UNITS[:2]:
        shutil.copytree(ROOT / ".handout/assignments" / unit, root / ".handout/assignments" / unit)
    (root / ".handout/notebooks").mkdir()
    shutil.copy(ROOT / LESSON, root / ".handout" / LESSON)


def release_bundle(course, *units, name="course.zip"):
    path = course.download_directory / name
    assert course.run("release", *units, "--bundle", path) == 0, course.output
    return path


def extract_bundle(bundle, directory):
    """Unzip `bundle`, overwriting existing files, and return the course directory."""
    with zipfile.ZipFile(bundle) as archive:
        archive.extractall(directory)
    return directory / "fnlab-course"


def run_fnlab(directory, *arguments, **options):
    """Run the fnlab package that is in `directory`, in a subprocess."""
    command = [sys.executable, "-m", "fnlab", *map(str, arguments)]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, **options)


def edit_notebook(path, modify):
    notebook = nbformat.read(path, 4)
    modify(notebook)
    nbformat.write(notebook, path)
    return notebook


def get_cell_index(notebook, grade_id):
    return notebook.cells.index(find_cell(notebook, grade_id))


def is_solution(cell):
    return bool(get_nbgrader_metadata(cell).get("solution"))


def fill_in_answers(notebook):
    """Solve assignment 1, and add cells, an output and an attachment."""
    for cell in filter(is_solution, make_correct_notebook().cells):
        find_cell(notebook, get_nbgrader_metadata(cell)["grade_id"]).source = cell.source
    written_answer = find_cell(notebook, WRITTEN_QUESTION)
    written_answer.update(source="See ![it](attachment:sketch.png)", attachments=ATTACHMENTS)
    added_cell = new_code_cell(ADDED_CODE, outputs=[new_output("stream", text="kept\n")])
    notebook.cells.insert(get_cell_index(notebook, RAMP), added_cell)
    notebook.cells.append(new_markdown_cell(ADDED_TEXT))


def apply_correction(notebook):
    """Change the question, the docstring and the test of exercise 4."""
    notebook.cells[get_cell_index(notebook, RAMP) - 1].source += f" {CORRECTION}"
    solution = find_cell(notebook, RAMP)
    solution.source = solution.source.replace("N >= 3", "N > 2")
    test = find_cell(notebook, f"{RAMP}_test")
    test.source = test.source.replace("That is a path.", "That is a line.")


def split_cell(notebook, grade_id, first_source, second_source):
    """Split a cell as JupyterLab does: both parts keep its metadata."""
    cell = find_cell(notebook, grade_id)
    first_part = nbformat.from_dict(cell | {"source": first_source})
    notebook.cells.insert(notebook.cells.index(cell), first_part)
    cell.source = second_source
    return notebook


def hide_test_cases(notebook):
    """Make exercise 4's test as it is released when all of its cases are hidden."""
    find_cell(notebook, f"{RAMP}_test").source = "# All cases are hidden."


def get_student_work(notebook):
    """Return the content of all cells that `fill_in_answers` writes."""
    return [
        (cell.source, cell.get("outputs"), cell.get("attachments"))
        for cell in notebook.cells
        if is_solution(cell) or cell.source in (ADDED_CODE, ADDED_TEXT)
    ]


def read_student_work(path):
    return get_student_work(nbformat.read(path, 4))


def read_sources(path):
    return [cell.source for cell in nbformat.read(path, 4).cells]


def read_notebook_text(path):
    return "\n".join(read_sources(path))
