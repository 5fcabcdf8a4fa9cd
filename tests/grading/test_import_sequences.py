"""Property: over any sequence of events no attempt is lost, and their order changes no grade.

A scenario has two terms. Each has two Canvas sections, whose students submit to Canvas, to the
exchange and by e-mail. The instructor imports, collects and regrades in a random order.
"""

import itertools
import random
from dataclasses import dataclass, field
from datetime import timedelta

import pytest

from fnlab.grading.formgrader_actions import collect_submissions
from fnlab.grading.submissions.attempt import get_utc_now
from tests.grading import minimal_course
from tests.grading.course_fixture import CourseFixture
from tests.grading.exchange import Exchange
from tests.grading.lms.mock_systems import Canvas, make_people
from tests.grading.minimal_course import make_work

MARA, TOBIN, EA = make_people(3)
OTHER_MARA = MARA._replace(id=5202, login="v_0")  # a namesake in the other section
SECTIONS = [[MARA, TOBIN], [OTHER_MARA, EA]]
UNREADABLE = b'{"cells": ['


@dataclass
class Term:
    """What the students of one term submit, and the events by which the instructor gets it."""

    sections: list[Canvas] = field(default_factory=list)
    events: list[tuple] = field(default_factory=list)
    contents: set[bytes] = field(default_factory=set)
    # By user id and channel, the latest score there. An unreadable file's is None.
    latest_scores: dict[int, dict[str, int | None]] = field(default_factory=dict)

    def add_work(self, rng, person, channel, may_be_unreadable=False):
        score = rng.randrange(10, 90, 10)
        content = make_work(score).replace(b"return", f"# {rng.random()}\\n    return".encode())
        if may_be_unreadable and rng.random() < 0.15:
            score, content = None, UNREADABLE
        self.latest_scores.setdefault(person.id, {})[channel] = score
        self.contents.add(content)
        return content


def generate_term(rng, directory, term_index):
    term = Term(events=[("regrade",)])
    for section_index, people in enumerate(SECTIONS):
        column_id = 500 + 10 * term_index + section_index
        canvas = Canvas(people, {column_id: ("HW 1", 100)})
        term.sections.append(canvas)
        roster = canvas.export(directory / f"{column_id}.csv")
        for round_index in range(rng.randint(1, 2)):
            for person in rng.sample(people, rng.randint(1, 2)):
                content = term.add_work(rng, person, "canvas", may_be_unreadable=True)
                canvas.submit(column_id, person, {"hw.ipynb": content})
            download = canvas.download(column_id, directory / f"{column_id}-{round_index}.zip")
            term.events += [("import", download, roster)] * rng.randint(1, 2)
        for person in people:
            if rng.random() < 0.35:
                path = directory / f"{column_id}" / f"{person.name}.ipynb"
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(term.add_work(rng, person, "e-mail"))
                term.events.append(("import", path, roster))
            if rng.random() < 0.25:
                term.events.append(
                    ("collect", person.login, term.add_work(rng, person, "exchange"))
                )
    return term


def run_term(course, exchange, term, events):
    """Apply the events, and return the grades that reach Canvas and the number of conflicts."""
    term_start = get_utc_now()
    microseconds = itertools.count(1)
    for kind, *arguments in events:
        if kind == "import":
            course.grade("--roster", arguments[1], source=arguments[0])
            assert "Wrote grades.csv" in course.output, course.output
        elif kind == "collect":
            time = term_start + timedelta(microseconds=next(microseconds))
            exchange.submit(arguments[0], time, arguments[1])
            assert exchange.run_action(collect_submissions)
        else:
            course.regrade("--force")

    grades = {}
    for canvas in term.sections:
        canvas.grades.clear()
        roster = canvas.export(course.directory / "roster.csv")
        course.regrade("--roster", roster)
        canvas.import_grades(course.read_upload())
        grades |= {user_id: grade for (_, user_id), grade in canvas.grades.items()}
    statuses = [row["status"] for row in course.read_grades().values()]
    assert len(statuses) == len(term.latest_scores), "a student was split or merged"
    assert statuses.count("graded") == len(grades), course.output
    return grades, statuses.count("conflict")


def check_grades(term, grades, conflict_count):
    """A student's grade is that of the e-mailed file, or else of their only latest work."""
    missing_count = 0
    for user_id, scores in term.latest_scores.items():
        if user_id in grades:
            assert len(scores) == 1 or "e-mail" in scores
            assert grades[user_id] == scores.get("e-mail", next(iter(scores.values())))
        elif list(scores.values()) != [None]:
            assert len(scores) > 1, "an undisputed grade is missing"
            missing_count += 1
    assert missing_count <= conflict_count


def read_stored_attempts(course, directory):
    return {path.read_bytes() for path in (course.root / directory).glob("attempts/*/*.ipynb")}


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6))]
)
def test_import_order_changes_no_grade_and_loses_no_attempt(seed, tmp_path):
    rng = random.Random(seed)
    terms = [generate_term(rng, tmp_path, index) for index in range(2)]
    grades_by_order = []
    for order_index in range(2):
        directory = tmp_path / f"order-{order_index}"
        root = minimal_course.create_minimal_course(directory / "course")
        course = CourseFixture(directory, root, minimal_course.UNIT)
        exchange = Exchange(course)
        all_grades = {}
        for index, term in enumerate(terms):
            events = rng.sample(term.events, len(term.events))
            grades, conflict_count = run_term(course, exchange, term, events)
            check_grades(term, grades, conflict_count)
            all_grades |= {(index, user_id): grade for user_id, grade in grades.items()}
            assert course.run("archive", f"term-{index}") == 0
        for index, term in enumerate(terms):
            assert read_stored_attempts(course, f"archive/term-{index}") >= term.contents
        grades_by_order.append(all_grades)
    first, second = grades_by_order
    assert all(first[key] == second[key] for key in first.keys() & second.keys())
