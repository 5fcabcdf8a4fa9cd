"""A grade is exported only to the LMS assignment that it was submitted to."""

import pytest

from tests.grading.lms.mock_systems import Canvas, Moodle, make_people
from tests.grading.minimal_course import OTHER_UNIT, UNIT, make_work

MARA, TOBIN, EA, ILSE = make_people(4)


class Assignment:
    """One assignment in Canvas or Moodle. `number` distinguishes it from others."""

    def __init__(self, course, system, number, people, scores, unit=UNIT):
        self.path = course.directory / f"{system}-{number}"
        if system == "canvas":
            self.lms = Canvas(people, {number: ("HW 1", 100)})
            key = [number]
        else:
            self.lms = Moodle(people, start=number)
            key = []
        for person, score in scores.items():
            self.lms.submit(*key, person, {"hw.ipynb": make_work(score, unit=unit)})
        self.download = self.lms.download(*key, self.path.with_suffix(".zip"))
        self.options = ["--roster", self.lms.export(self.path.with_suffix(".csv"))]
        if system == "canvas":
            self.options += ["--column", "HW 1"]

    def upload(self, course):
        """Import upload.csv, and return the grades by user id."""
        self.lms.import_grades(course.read_upload())
        is_canvas = isinstance(self.lms, Canvas)
        return {key[1] if is_canvas else key: grade for key, grade in self.lms.grades.items()}


@pytest.fixture(params=["canvas", "moodle"])
def system(request):
    return request.param


@pytest.mark.parametrize("remedy", ["archive", "--relink"])
def test_second_term_is_refused_with_working_remedies(minimal, system, remedy):
    first = Assignment(minimal, system, 501, [MARA, TOBIN], {MARA: 10, TOBIN: 20})
    second = Assignment(minimal, system, 901, [MARA, EA], {EA: 30})
    minimal.grade(*first.options, source=first.download)
    rows = minimal.read_grades()
    assert minimal.grade(*second.options, source=second.download) == rows
    assert minimal.exit_status == 1 and remedy in minimal.output and "Mara" in minimal.output
    if remedy == "archive":
        assert minimal.run("archive", "spring") == 0
        minimal.grade(*second.options, source=second.download)
        assert second.upload(minimal) == {EA.id: 30}
    else:
        minimal.grade(*second.options, "--relink", source=second.download)
        assert second.upload(minimal) == {MARA.id: 10, EA.id: 30}


@pytest.mark.parametrize("is_roster_passed_later", [False, True])
def test_second_term_omits_work_that_was_never_exported(minimal, is_roster_passed_later):
    first = Assignment(minimal, "canvas", 501, [MARA], {MARA: 10})
    second = Assignment(minimal, "canvas", 901, [MARA, EA], {EA: 30})
    minimal.grade(source=first.download)
    minimal.grade(*([] if is_roster_passed_later else second.options), source=second.download)
    minimal.regrade(*second.options)
    assert second.upload(minimal) == {EA.id: 30}
    assert minimal.exit_status == 1 and "pass --relink" in minimal.output
    minimal.regrade(*second.options, "--relink")
    assert second.upload(minimal) == {MARA.id: 10, EA.id: 30}


def test_sections_are_exported_to_their_own_assignments(minimal, system):
    sections = [
        Assignment(minimal, system, 501, [MARA, TOBIN], {MARA: 10, TOBIN: 20}),
        Assignment(minimal, system, 601, [EA, ILSE], {EA: 30}),
    ]
    for section in sections:
        minimal.grade(source=section.download)
    uploads = []
    for section in sections:
        minimal.regrade(*section.options)
        assert minimal.exit_status == 0
        uploads.append(section.upload(minimal))
    assert uploads == [{MARA.id: 10, TOBIN.id: 20}, {EA.id: 30}]


def test_previous_units_column_is_refused_until_relink(minimal, system):
    first = Assignment(minimal, system, 501, [MARA], {MARA: 10})
    minimal.grade(*first.options, source=first.download)
    path = minimal.write_single_file("Mara Quill.ipynb", make_work(20, unit=OTHER_UNIT))
    minimal.unit = OTHER_UNIT
    minimal.output_directory = minimal.directory / "second"
    assert minimal.grade(*first.options, source=path) is None
    assert f"has the grades of {UNIT}" in minimal.output
    minimal.grade(*first.options, "--relink", source=path)
    assert first.upload(minimal) == {MARA.id: 20}


@pytest.mark.parametrize(
    "existing_grades, is_accepted", [((65, 70), False), ((10, 20), True), ((0, 0), True)]
)
def test_unlinked_column_with_other_grades_is_refused(minimal, existing_grades, is_accepted):
    assignment = Assignment(minimal, "canvas", 501, [MARA, TOBIN], {MARA: 10, TOBIN: 20})
    minimal.grade(source=assignment.download)
    keys = [(501, MARA.id), (501, TOBIN.id)]
    assignment.lms.grades = dict(zip(keys, existing_grades, strict=True))
    assignment.lms.export(assignment.options[1])
    minimal.regrade(*assignment.options)
    assert (minimal.output_directory / "upload.csv").exists() == is_accepted
    minimal.regrade(*assignment.options, "--relink")
    assert assignment.upload(minimal) == {MARA.id: 10, TOBIN.id: 20}


def test_conflict_is_not_exported(minimal, system):
    assignment = Assignment(minimal, system, 501, [MARA, TOBIN], {MARA: 10, TOBIN: 20})
    path = minimal.write_single_file("Mara Quill.ipynb", make_work(70))
    minimal.grade(*assignment.options, source=path)
    minimal.grade(*assignment.options, source=assignment.download)
    assert assignment.upload(minimal) == {TOBIN.id: 20} and "'conflict'" in minimal.output


def test_moodle_members_own_file_takes_precedence_over_group(minimal, tmp_path):
    moodle = Moodle([MARA, TOBIN], groups={802: ("Team", [MARA, TOBIN])})
    moodle.submit(MARA, {"hw.ipynb": make_work(10)})
    options = "--roster", moodle.export(tmp_path / "roster.csv")
    minimal.grade(*options, source=moodle.download(tmp_path / "moodle.zip"))
    minimal.grade(*options, source=minimal.write_single_file("Mara Quill.ipynb", make_work(70)))
    moodle.import_grades(minimal.read_upload())
    assert moodle.grades == {MARA.id: 70, TOBIN.id: 10}


def test_moodle_group_number_is_not_taken_for_participant(minimal, tmp_path):
    grouped = Moodle([MARA, TOBIN], groups={802: ("Team", [MARA])})
    grouped.submit(MARA, {"hw.ipynb": make_work(10)})
    minimal.grade(source=grouped.download(tmp_path / "moodle.zip"))
    individual = Moodle([MARA, TOBIN])
    minimal.regrade("--roster", individual.export(tmp_path / "roster.csv"))
    individual.import_grades(minimal.read_upload())
    assert individual.grades == {}
