"""A temporary course to run commands in, and submissions to the real unit 1."""

import contextlib
import csv
import io
import re
import shlex
import subprocess

import nbformat
from nbgrader.api import Gradebook

from fnlab.cli import main
from tests.course import (
    UNITS,
    copy_course,
    find_cell,
    get_nbgrader_metadata,
    is_test,
    read_source_notebook,
)
from tests.sample_class import make_submission

UNIT = UNITS[0]
SOURCE_CELLS = {
    get_nbgrader_metadata(cell).get("grade_id"): cell for cell in read_source_notebook(UNIT).cells
}
AUTO_POINTS = {
    grade_id.removesuffix("_test"): get_nbgrader_metadata(cell)["points"]
    for grade_id, cell in SOURCE_CELLS.items()
    if is_test(cell)
}
MANUAL_POINTS = {
    grade_id: get_nbgrader_metadata(cell)["points"]
    for grade_id, cell in SOURCE_CELLS.items()
    if get_nbgrader_metadata(cell).get("grade") and not is_test(cell)
}
MAX_AUTO_SCORE = sum(AUTO_POINTS.values())
RAMP = "ramp_on_cycle"  # the exercise that an incorrect notebook fails
SCORE_WITHOUT_RAMP = MAX_AUTO_SCORE - AUTO_POINTS[RAMP]
IMAGE_SOURCE = 'import PIL.Image\nPIL.Image.new("L", (1, 1))'
FAST_PROVIDED_SOURCE = "describe_graph(data.adjacency[:9, :9])"
WRITTEN_QUESTION = next(
    name for name in MANUAL_POINTS if SOURCE_CELLS[name].cell_type == "markdown"
)


def make_correct_notebook():
    return remove_slow_cells(make_submission(UNIT))


def make_incorrect_notebook():
    return remove_slow_cells(make_submission(UNIT, [RAMP]))


def remove_slow_cells(notebook):
    """Replace the cells that take seconds on the whole gene network."""
    for grade_id in ("spy_plot", "variation_plot"):
        find_cell(notebook, grade_id).source = IMAGE_SOURCE
    [provided] = [c for c in notebook.cells if c.source == "describe_graph(data.adjacency)"]
    provided.source = FAST_PROVIDED_SOURCE
    return notebook


def set_answer(grade_id, source, notebook=None):
    notebook = notebook or make_correct_notebook()
    find_cell(notebook, grade_id).source = source
    return notebook


def insert_cell(notebook, source, before=RAMP):
    index = notebook.cells.index(find_cell(notebook, before))
    notebook.cells.insert(index, nbformat.v4.new_code_cell(source))
    return notebook


def serialize_notebook(notebook):
    return notebook if isinstance(notebook, bytes) else nbformat.v4.writes(notebook).encode()


class CourseFixture:
    """A course in `directory`, by default with the real units 1 and 2. It grades `unit`."""

    def __init__(self, directory, root=None, unit=UNIT):
        self.directory = directory
        self.root = root or copy_course(directory / "course", UNITS[:2])
        self.unit = unit
        self.download_directory = directory / "download"
        self.output_directory = directory / "reports"
        self.download_directory.mkdir()

    def submit(self, name, notebook):
        """Put a file in the download directory, and return its path."""
        path = self.download_directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(serialize_notebook(notebook))
        return path

    def write_single_file(self, name, notebook):
        """Save a file outside the download directory, as if it had come by e-mail."""
        path = self.directory / name
        path.write_bytes(serialize_notebook(notebook))
        return path

    def configure(self, line):
        with (self.root / "nbgrader_config.py").open("a") as file:
            file.write(f"\n{line}\n")

    def update_source(self, change):
        source = read_source_notebook(self.unit, self.root)
        change(source)
        nbformat.write(source, self.root / "solutions" / self.unit / f"{self.unit}.ipynb")

    def run(self, *arguments):
        """Run an fnlab command in the course, and keep its `exit_status` and `output`."""
        output = io.StringIO()
        with (
            contextlib.chdir(self.root),
            contextlib.redirect_stdout(output),
            contextlib.redirect_stderr(output),
        ):
            self.exit_status = main(list(map(str, arguments)))
        self.output = output.getvalue()
        return self.exit_status

    def run_nbgrader(self, *arguments):
        command = ["nbgrader", *map(str, arguments)]
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True)

    def find_printed_commands(self):
        """Return the arguments of each `fnlab ...` in the last output."""
        return [shlex.split(text) for text in re.findall(r"`fnlab ([^`]+)`", self.output)]

    def grade(self, *options, source=None):
        """Import `source`, by default the download directory, and return `read_grades()`."""
        return self.regrade(source or self.download_directory, *options)

    def regrade(self, *options):
        self.run("grade", self.unit, *options, "--out", self.output_directory)
        return self.read_grades()

    def read_grades(self):
        """Return the rows of grades.csv by student name, or None if it does not exist."""
        path = self.output_directory / "grades.csv"
        if not path.exists():
            return None
        with path.open(newline="", encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        assert len({row["student"] for row in rows}) == len(rows)
        return {row["student"]: row for row in rows}

    def read_scores(self):
        """Return each student's score in grades.csv, or the status if there is no score."""
        return {
            name: float(row["score"]) if row["score"] else row["status"]
            for name, row in self.read_grades().items()
        }

    def read_upload(self):
        return (self.output_directory / "upload.csv").read_bytes()

    def get_student_id(self, student_name):
        return self.read_grades()[student_name]["id"].removeprefix("'")

    def read_feedback(self, student_name):
        path = self.output_directory / "feedback" / f"{self.get_student_id(student_name)}.html"
        return path.read_text("utf-8")

    def get_autograded_path(self, student_name):
        student_id = self.get_student_id(student_name)
        return self.root / "autograded" / student_id / self.unit / f"{self.unit}.ipynb"

    def set_manual_score(self, student_id, points, name=WRITTEN_QUESTION, comment=None):
        """Do what formgrader does when a score is saved, or with None when Resolve is pressed."""
        with self.open_gradebook() as gradebook:
            grade = gradebook.find_grade(name, self.unit, self.unit, student_id)
            grade.manual_score = points
            grade.needs_manual_grade = False
            if comment:
                solution_id = name.removesuffix("_test")
                entry = gradebook.find_comment(solution_id, self.unit, self.unit, student_id)
                entry.manual_comment = comment
            gradebook.db.commit()

    def set_full_manual_scores(self, student_id):
        for name, points in MANUAL_POINTS.items():
            self.set_manual_score(student_id, points, name)

    def get_ungraded_cells(self, student_id):
        """Return the grade ids that formgrader flags as needing a manual grade."""
        with self.open_gradebook() as gradebook:
            grades = gradebook.find_submission_notebook(self.unit, self.unit, student_id).grades
            return {grade.name for grade in grades if grade.needs_manual_grade}

    def open_gradebook(self):
        return Gradebook(f"sqlite:///{self.root}/gradebook.db", "fnlab")
