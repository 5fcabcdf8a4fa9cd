"""Where the course's notebooks are, and helpers that several suites share."""

import os
import shutil
from pathlib import Path

import nbformat
import pytest
from nbgrader.api import Gradebook

from fnlab.courseware.execution import sandbox

ROOT = Path(__file__).parent.parent
UNITS = sorted(path.stem for path in ROOT.glob("solutions/*/*.ipynb"))
CAPSTONE = next(unit for unit in UNITS if unit.endswith("_capstone"))
LESSONS = sorted(lesson.stem for lesson in ROOT.glob("notebooks/*.ipynb"))


def read_lesson(name):
    return nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", 4)


def read_source_notebook(unit, root=ROOT):
    return nbformat.read(root / "solutions" / unit / f"{unit}.ipynb", 4)


def get_student_version_path(unit, root=ROOT):
    return root / "assignments" / unit / f"{unit}.ipynb"


def copy_course(destination, units=UNITS):
    """Copy the configuration and some source notebooks, and nothing that is generated from them."""
    for unit in units:
        shutil.copytree(ROOT / "solutions" / unit, destination / "solutions" / unit)
    config = (ROOT / "nbgrader_config.py").read_text()
    if not sandbox.get_landlock_version():
        config += "c.ExecuteApart.sandbox = False\n"
    (destination / "nbgrader_config.py").write_text(config)
    return destination


def use_stock_nbgrader(course):
    """Keep only the settings that name the course's directories."""
    config = course / "nbgrader_config.py"
    config.write_text(config.read_text().partition("# The limits")[0] + "c.Execute.timeout = 120")
    return course


def read_auto_scores(course, unit):
    """Return each student's automatic score on each graded cell, from the gradebook."""
    with Gradebook(f"sqlite:///{course}/gradebook.db", "fnlab") as gradebook:
        return {
            entry.student.id: {grade.name: grade.auto_score for grade in entry.grades}
            for entry in gradebook.notebook_submissions(unit, unit)
        }


def find_cell(notebook, grade_id):
    [cell] = [c for c in notebook.cells if get_nbgrader_metadata(c).get("grade_id") == grade_id]
    return cell


def get_nbgrader_metadata(cell):
    return cell.metadata.get("nbgrader", {})


def is_test(cell):
    return bool(
        get_nbgrader_metadata(cell).get("grade") and not get_nbgrader_metadata(cell)["solution"]
    )


def is_slider(cell):
    return "skip-execution" in cell.metadata.get("tags", [])


def skip_unless(is_available, requirement):
    """Skip a test of something that this system lacks."""
    if not is_available:
        skip(f"this needs {requirement}")


def skip(reason):
    """Skip a test, or fail it if FNLAB_NO_SKIPS is set."""
    (pytest.fail if os.environ.get("FNLAB_NO_SKIPS") else pytest.skip)(reason)
