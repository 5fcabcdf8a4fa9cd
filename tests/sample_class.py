"""Generated submissions for the tests, the benchmark and `make demo`."""

import os
import re
import shutil
import sys

import nbformat

from fnlab.cli import main
from tests.assignments.exercises import EXERCISES
from tests.course import (
    ROOT,
    UNITS,
    copy_course,
    find_cell,
    get_nbgrader_metadata,
    get_student_version_path,
    read_source_notebook,
)


def make_submission(unit, wrong_names=(), mistake_index=0):
    """Return the completed student version, with wrong answers to the named exercises."""
    notebook = nbformat.read(get_student_version_path(unit), 4)
    answers = {}
    for cell in read_source_notebook(unit).cells:
        metadata = get_nbgrader_metadata(cell)
        if metadata.get("solution") and cell.cell_type == "code":
            answers[metadata["grade_id"]] = re.sub(r".*(SOLUTION|# Marking).*\n?", "", cell.source)
        elif metadata.get("solution"):
            answers[metadata["grade_id"]] = "My own words."
    for exercise in EXERCISES:
        if exercise.unit == unit and exercise.name in wrong_names:
            mistakes = exercise.wrong_answers
            answers[exercise.name] = mistakes[mistake_index % len(mistakes)][0]
        elif exercise.unit == unit:
            answers[exercise.name] = exercise.other_right_answer
    for grade_id, source in answers.items():
        find_cell(notebook, grade_id).source = source
    return notebook


def write_class(directory, unit, student_count):
    """Write a class in nbgrader's layout. Later exercises are failed more often."""
    names = [exercise.name for exercise in EXERCISES if exercise.unit == unit]
    for number in range(student_count):
        wrong_names = [
            name for index, name in enumerate(names) if (number * 5 + index * 3) % 13 < index
        ]
        notebook = make_submission(unit, wrong_names, number)
        notebook.cells.append(nbformat.v4.new_code_cell(f"my_number = {number}"))
        student_directory = directory / f"student_{number:03}" / unit
        student_directory.mkdir(parents=True)
        nbformat.write(notebook, student_directory / f"{unit}.ipynb")


def run_demo():
    unit = UNITS[0]
    root = ROOT / "build" / "demo"
    shutil.rmtree(root, ignore_errors=True)
    download = copy_course(root, UNITS[:2]) / "download"
    write_class(download, unit, 6)
    content = nbformat.writes(make_submission(unit))
    (download / "renamed (1).ipynb").write_text(content, "utf-8-sig")
    (download / "truncated.ipynb").write_text(content[:5000], "utf-8")
    nbformat.write(make_submission(UNITS[1]), download / "another_unit.ipynb")
    os.chdir(root)
    # The generated code is trusted, so it needs no sandbox. Two submissions cannot be graded.
    main(["grade", unit, "download", "--out", str(root / "marks"), "--no-sandbox"])
    return 0 if (root / "marks" / "grades.csv").exists() else 1


if __name__ == "__main__":
    sys.exit(run_demo())
