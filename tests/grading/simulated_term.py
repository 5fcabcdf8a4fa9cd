"""A generated term, from an LMS's downloads back into its gradebook.

The expected grades follow from the mistakes that each notebook was generated with, and from the
graders' rule. Run a large term with `python -m tests.grading.simulated_term 120 3`.
"""

import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
from nbgrader.api import Gradebook

from tests.course import (
    UNITS,
    copy_course,
    find_cell,
    get_nbgrader_metadata,
    is_test,
    read_source_notebook,
)
from tests.grading.course_fixture import serialize_notebook
from tests.grading.lms.mock_systems import Canvas, Moodle, make_people
from tests.sample_class import make_submission


class SimulatedUnit:
    """One unit's class. Every third unit uses Moodle, and the others use Canvas."""

    def __init__(self, course_root, index, students):
        self.course_root = course_root
        self.name = UNITS[index]
        self.students = students
        self.output_directory = course_root / "reports" / self.name
        self.test_points = {}
        self.manual_points = {}
        written_questions = []
        for cell in read_source_notebook(self.name).cells:
            metadata = get_nbgrader_metadata(cell)
            if is_test(cell):
                self.test_points[metadata["grade_id"].removesuffix("_test")] = metadata["points"]
            elif metadata.get("grade"):
                self.manual_points[metadata["grade_id"]] = metadata["points"]
                if cell.cell_type == "markdown":
                    written_questions.append(metadata["grade_id"])
        self.essay_id = written_questions[0]
        if index % 3 == 1:
            self.lms = Moodle(students, start=800 * (index + 1))
            self.assignment_key = []
        else:
            self.lms = Canvas(students, {501 + index: (f"Assignment {index + 1}", 100)})
            self.assignment_key = [501 + index]
        self.expected_grades = {}

    @property
    def uses_moodle(self):
        return isinstance(self.lms, Moodle)

    def make_work(self, person, attempt_index):
        """Return a notebook whose essay states its own score, and record the expected grade."""
        number = self.students.index(person)
        wrong_names = [
            name
            for index, name in enumerate(self.test_points)
            if (number + 2 * index + attempt_index) % 5 == 0
        ]
        essay_score = (number + 3 * attempt_index) % self.manual_points[self.essay_id]
        notebook = make_submission(self.name, wrong_names, number)
        for grade_id in self.manual_points:
            if find_cell(notebook, grade_id).cell_type == "code":
                find_cell(notebook, grade_id).source = "print('a plot')"
        find_cell(notebook, self.essay_id).source = f"Score {essay_score}"
        self.expected_grades[person.id] = wrong_names, essay_score
        return serialize_notebook(notebook)

    def submit(self, person, content, late=False):
        options = {} if self.uses_moodle else {"late": late}
        self.lms.submit(*self.assignment_key, person, {"hw.ipynb": content}, **options)

    def download(self, label):
        path = self.course_root.parent / f"{self.name} {label}.zip"
        return self.lms.download(*self.assignment_key, path)

    def build_command(self, *options):
        roster = self.lms.export(self.course_root.parent / "roster.csv")
        arguments = [self.name, *options, "--out", self.output_directory, "--roster", roster]
        return [sys.executable, "-X", "utf8", "-m", "fnlab", "grade", *map(str, arguments)]

    def grade(self, *options):
        """Run `fnlab grade`, import its upload.csv into the LMS, and return its output."""
        process = subprocess.run(
            self.build_command(*options),
            cwd=self.course_root,
            capture_output=True,
            encoding="utf-8",
        )
        assert "Wrote" in process.stdout, process.stderr
        self.lms.import_grades((self.output_directory / "upload.csv").read_bytes())
        return process.stdout

    def grade_until_killed(self, source):
        with subprocess.Popen(self.build_command(source), cwd=self.course_root) as process:
            while not list(self.course_root.glob(f"autograded/*/{self.name}/*.ipynb")):
                assert process.poll() is None
                time.sleep(0.02)
            process.kill()

    def grade_manually(self, grade_ids):
        """Read and grade those of these cells that formgrader flags."""
        with Gradebook(f"sqlite:///{self.course_root}/gradebook.db", "fnlab") as gradebook:
            for entry in gradebook.notebook_submissions(self.name, self.name):
                directory = self.course_root / "autograded" / entry.student.id / self.name
                if not directory.exists():
                    continue
                notebook = nbformat.read(directory / f"{self.name}.ipynb", 4)
                for grade in entry.grades:
                    if grade.name in grade_ids and grade.needs_manual_grade:
                        grade.manual_score = grade.max_score
                        if grade.name == self.essay_id:
                            grade.manual_score = int(
                                find_cell(notebook, grade.name).source.split()[1]
                            )
                        grade.needs_manual_grade = False
                        gradebook.db.commit()

    def grade_manually_in_parallel(self):
        shares = [{self.essay_id}, set(self.manual_points) - {self.essay_id}]
        with ThreadPoolExecutor(2) as graders:
            list(graders.map(self.grade_manually, shares))

    def update_source(self):
        """Reword two exercises, and move two points from the second to the first."""
        source = read_source_notebook(self.name, self.course_root)
        for name, change in zip(list(self.test_points), (2, -2), strict=False):
            old_points = f"({self.test_points[name]} points)"
            self.test_points[name] += change
            find_cell(source, f"{name}_test").metadata.nbgrader.points = self.test_points[name]
            cells_above = source.cells[: source.cells.index(find_cell(source, name))]
            heading = next(cell for cell in reversed(cells_above) if old_points in cell.source)
            heading.source = heading.source.replace(
                old_points, f"({self.test_points[name]} points)"
            )
            heading.source += "\n\nReworded."
        nbformat.write(source, self.course_root / "solutions" / self.name / f"{self.name}.ipynb")

    def get_uploaded_grades(self):
        return {
            key if self.uses_moodle else key[1]: grade for key, grade in self.lms.grades.items()
        }

    def compute_expected_grades(self):
        base_score = 100 - self.manual_points[self.essay_id]
        return {
            user_id: base_score + essay_score - sum(self.test_points[name] for name in wrong_names)
            for user_id, (wrong_names, essay_score) in self.expected_grades.items()
        }


def run_unit(unit):
    """Of every six students, one is absent or late, one submits by e-mail, and two resubmit."""
    absent, by_email, resubmitting, unreadable = (unit.students[start::6] for start in range(4))
    for person in unit.students:
        if person in unreadable:
            unit.submit(person, b'{"cells": [')
        elif person not in absent + by_email:
            unit.submit(person, unit.make_work(person, 0))
    first_download = unit.download("first")
    unit.grade_until_killed(first_download)
    assert "No submission" in unit.grade(first_download) and not unit.get_uploaded_grades()
    unit.grade_manually_in_parallel()
    unit.grade()
    assert unit.get_uploaded_grades() == unit.compute_expected_grades()

    for person in resubmitting + unreadable + absent[1:]:
        unit.submit(person, unit.make_work(person, 1), late=True)
    unit.update_source()
    unit.grade(unit.download("second"))
    email_directory = unit.course_root.parent / f"{unit.name} e-mail"
    email_directory.mkdir()
    for person in by_email + resubmitting[:1]:
        name = person.email if unit.uses_moodle else person.login
        (email_directory / f"{name}.ipynb").write_bytes(unit.make_work(person, 2))
    # One of those students has a submission in the LMS too, and nothing tells which is later.
    [_, emailed_attempt_id] = re.findall(r"--select (\d+)", unit.grade(email_directory))
    unit.grade("--select", emailed_attempt_id)
    unit.grade_manually_in_parallel()

    output = unit.grade(first_download)
    assert unit.get_uploaded_grades() == unit.compute_expected_grades()
    assert len(unit.get_uploaded_grades()) == len(unit.students) - 1
    assert output.count("No submission") == 1
    feedback = (unit.output_directory / "feedback.zip").read_bytes()
    assert not unit.lms.import_feedback(*unit.assignment_key, feedback)


def run_term(directory, student_count, unit_count):
    course_root = copy_course(directory / "course", UNITS[:unit_count])
    for index in range(unit_count):
        start = time.monotonic()
        unit = SimulatedUnit(course_root, index, make_people(student_count))
        run_unit(unit)
        seconds = time.monotonic() - start
        print(f"{unit.name}: {len(unit.get_uploaded_grades())} correct grades, {seconds:.0f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_term(Path(temporary_directory), *map(int, sys.argv[1:]))
