import csv
import io
import json
import logging
from dataclasses import replace

import nbformat
import pytest
from nbconvert.filters import markdown2html_mistune

from fnlab.courseware.errors import UserError
from fnlab.grading.lms.export import (
    ExportEntry,
    build_upload_files,
    find_grade_column,
    get_assignment_key,
)
from fnlab.grading.lms.roster import read_roster
from fnlab.grading.submissions.discovery import open_download
from tests.grading.lms.mock_systems import (
    ENGLISH,
    FRENCH,
    GERMAN,
    Canvas,
    Moodle,
    make_people,
    read_zip,
    write_zip,
)

UNIT = "01_total_variation"
STUDENTS = make_people(5)
MARA, TOBIN, EA, ILSE, ORU = STUDENTS


def make_files(score, name="a.ipynb"):
    """Return one file, whose content is the score that `build_entries` assigns to it."""
    return {name: json.dumps(score).encode()}


def make_canvas(scores, students=STUDENTS, **options):
    assignments = {500: ("Quiz 1", 100), 501: ("HW 1: Total Variation", 100)}
    canvas = Canvas(students, assignments, **options)
    for person, score in scores.items():
        canvas.submit(501, person, make_files(score))
    return canvas


def make_moodle(scores, students=STUDENTS, **options):
    moodle = Moodle(students, **options)
    for person, score in scores.items():
        moodle.submit(person, make_files(score))
    return moodle


def build_entries(directory, files, roster):
    entries = []
    with open_download(write_zip(directory / "in.zip", files)) as uploads:
        for upload in uploads:
            score = json.loads(upload.files[0].read())
            entry = ExportEntry(
                name=upload.submitter.name,
                rows=roster.find_rows(upload.submitter),
                submitter=upload.submitter if upload.submitter.lms_id else None,
                score=score,
                max_score=100,
                feedback_html=f"<p>Got {score}.</p>",
                exclusion_reason="needs manual grading" if score is None else "",
                is_late=upload.files[0].is_late,
            )
            entries.append(entry)
    return entries


def build_files(roster, entries):
    return build_upload_files(roster, find_grade_column(roster, UNIT, 100), entries)


@pytest.fixture
def upload_grades(tmp_path, caplog):
    """Return a function that exports downloads, imports them in the LMS and returns the log."""

    def upload(lms, *downloads, **export_options):
        roster = read_roster(lms.export(tmp_path / "roster.csv", **export_options))
        entries = [entry for files in downloads for entry in build_entries(tmp_path, files, roster)]
        caplog.clear()
        with caplog.at_level(logging.INFO, "fnlab"):
            files = build_files(roster, entries)
        lms.import_grades(files["upload.csv"])
        if isinstance(lms, Canvas):
            assert lms.import_feedback(501, files["feedback.zip"]) == []
        else:
            assert lms.import_feedback(files["feedback.zip"]) == []
        return "\n".join(caplog.messages)

    return upload


@pytest.mark.parametrize("options", [{}, {"separator": ";", "decimal": ",", "split_names": True}])
def test_canvas_upload_changes_only_final_grades(options, upload_grades):
    canvas = make_canvas({MARA: 87.25, TOBIN: None, EA: 50, ORU: 0})
    unchanged = {(500, MARA.id): 3, (501, TOBIN.id): 40, (501, EA.id): "EX", (501, ILSE.id): 70}
    canvas.grades = unchanged | {(501, MARA.id): 80.5}
    log = upload_grades(canvas, canvas.files(501), **options)
    assert canvas.grades == unchanged | {(501, MARA.id): 87.25, (501, ORU.id): 0}
    assert set(canvas.comments) == {(501, MARA.id), (501, ORU.id)}
    assert log.splitlines() == [
        "Not exported: Brüle, Éa, with 50, because the roster has 'EX'.",
        "Not exported: ovarntobin_4102: needs manual grading.",
        f"Changed: Quill, Mara, from 80{options.get('decimal', '.')}50 to 87.25.",
        "No submission: van Dask, Ilse (4104).",
        "upload.csv has 2 of 5 grades for 'HW 1: Total Variation (501)'.",
    ]


@pytest.mark.parametrize(
    "options", [{}, {"language": GERMAN}, {"blind": True, "language": GERMAN}, {"workflow": True}]
)
def test_moodle_upload_changes_only_final_grades(options, upload_grades):
    moodle = make_moodle({MARA: 87.25, TOBIN: None, EA: 50, ORU: 101}, **options)
    moodle.grade(TOBIN, 40)
    moodle.locked.add(EA.id)
    moodle.comments = {MARA.id: "=Well done,\nreally"}
    log = upload_grades(moodle, moodle.files())
    assert moodle.grades == {MARA.id: 87.25, TOBIN.id: 40}
    assert moodle.comments == {MARA.id: "=Well done,\nreally"}
    assert moodle.feedback == {MARA.id: {"feedback.html": b"<p>Got 87.25.</p>"}}
    for message in ("needs manual grading", "locked", "only 0 to 100", "No submission"):
        assert log.count(message) == 1


@pytest.mark.parametrize("language, expected", [(ENGLISH, 90), (GERMAN, 40)])
def test_moodle_upload_over_existing_grade(language, expected, upload_grades):
    moodle = make_moodle({MARA: 90}, language=language)
    moodle.grade(MARA, 40)
    assert "modified more recently" in upload_grades(moodle, moodle.files())
    assert moodle.grades == {MARA.id: expected}


@pytest.mark.parametrize("workflow", [False, True])
def test_moodle_upload_reports_localized_lock(workflow, upload_grades):
    moodle = make_moodle({MARA: 80, EA: 50}, language=FRENCH, workflow=workflow)
    moodle.locked.add(EA.id)
    log = upload_grades(moodle, moodle.files())
    assert "Éa Brüle has 'Non' under 'La note peut être modifiée'" in log
    assert moodle.grades == {MARA.id: 80}
    assert list(moodle.feedback) == [MARA.id]


def test_moodle_upload_keeps_unlocked_grade_when_most_are_locked(upload_grades):
    moodle = make_moodle({MARA: 80, EA: 50}, language=FRENCH)
    moodle.locked = {person.id for person in STUDENTS if person != MARA}
    log = upload_grades(moodle, moodle.files())
    assert moodle.grades == {MARA.id: 80}
    assert "Return manually: the feedback for Mara Quill_801" in log


def test_canvas_upload_for_120_students(upload_grades):
    scores = {person: index * 0.75 for index, person in enumerate(make_people(120))}
    canvas = make_canvas(scores, scores)
    assert len(upload_grades(canvas, canvas.files(501)).splitlines()) == 1
    for person, score in scores.items():
        [(_, feedback)] = canvas.comments[501, person.id]
        assert canvas.grades[501, person.id] == score
        assert f"Got {score}.".encode() in feedback


def test_moodle_upload_for_120_students(upload_grades):
    scores = {person: index * 0.75 for index, person in enumerate(make_people(120))}
    moodle = make_moodle(scores, scores)
    assert len(upload_grades(moodle, moodle.files(use_directories=False)).splitlines()) == 1
    for person, score in scores.items():
        assert moodle.grades[person.id] == score
        assert f"Got {score}.".encode() in moodle.feedback[person.id]["feedback.html"]


def test_moodle_upload_with_group_ids_equal_to_participant_numbers(upload_grades):
    groups = {803: ("Team_1-2", [MARA, TOBIN]), 801: ("Team 12", [EA]), 804: ("Late", [ILSE])}
    moodle = make_moodle({MARA: 80, ORU: 60}, groups=groups)
    log = upload_grades(moodle, moodle.files(), make_files(70, f"{ILSE.email}.ipynb"))
    assert moodle.grades == {MARA.id: 80, TOBIN.id: 80, ORU.id: 60, ILSE.id: 70}
    assert set(moodle.feedback) == {MARA.id, TOBIN.id}
    assert log.count("Return manually") == 2


def test_moodle_upload_of_group_download_to_individual_assignment(upload_grades):
    group_assignment = make_moodle({MARA: 80}, groups={803: ("Team_1-2", [MARA, TOBIN])})
    moodle = Moodle(STUDENTS)
    assert "Team 1-2_803 is unmatched" in upload_grades(moodle, group_assignment.files())
    assert moodle.grades == {}


def test_canvas_upload_of_single_files(upload_grades):
    canvas = make_canvas({MARA: 80})
    files = make_files(1, "U_1.ipynb") | make_files(2, "Éa Brüle.ipynb")
    log = upload_grades(canvas, canvas.files(501), files)
    assert canvas.grades == {(501, MARA.id): 80, (501, TOBIN.id): 1, (501, EA.id): 2}
    assert "Return manually: the feedback for U_1" in log


@pytest.mark.parametrize(
    "file_name, message",
    [("Ilse.ipynb", "Ilse is unmatched"), ("oak_777_1_a.ipynb", "oak_777 is unmatched")],
)
def test_canvas_upload_excludes_unmatched_entry(file_name, message, upload_grades):
    canvas = make_canvas({})
    log = upload_grades(canvas, make_files(3, file_name))
    assert message in log
    assert "No submission, or not exported above: van Dask, Ilse" in log
    assert canvas.grades == {}


def test_canvas_upload_of_anonymous_submission(upload_grades):
    canvas = make_canvas({MARA: 80})
    assert "is anonymous" in upload_grades(canvas, canvas.files(501, anonymous=True))
    assert canvas.grades == {}
    assert list(canvas.comments) == [(501, MARA.id)]


@pytest.mark.parametrize("group_name", ["Team 7", "7", "Anon"])
def test_canvas_upload_gives_group_grade_to_every_member(group_name, upload_grades):
    canvas = make_canvas({TOBIN: 80}, groups={group_name: [MARA, TOBIN]})
    canvas.grades[501, TOBIN.id] = 10
    log = upload_grades(canvas, canvas.files(501))
    assert canvas.grades == {(501, MARA.id): 80, (501, TOBIN.id): 80}
    assert set(canvas.comments) == {(501, MARA.id), (501, TOBIN.id)}
    assert "Canvas gives the grade to every member, replacing their grades" in log
    assert "or in a group whose grade Canvas gives to every member: O'Varn, Tobin" in log
    assert "No submission:" not in log


@pytest.mark.parametrize("anonymous", [False, True])
def test_canvas_upload_withholds_feedback_of_individually_graded_group(anonymous, upload_grades):
    groups = {"Team 7": [MARA, TOBIN]}
    canvas = make_canvas({MARA: 80, EA: 50}, groups=groups, grade_individually=True)
    log = upload_grades(canvas, canvas.files(501, anonymous))
    assert list(canvas.comments) == [(501, EA.id)]
    assert log.count("Canvas would show it to every member of the group") == 2


def test_canvas_upload_withholds_feedback_if_other_member_is_excluded(tmp_path):
    canvas = make_canvas({MARA: 80}, groups={"Team 7": [MARA, TOBIN]}, grade_individually=True)
    roster = read_roster(canvas.export(tmp_path / "roster.csv"))
    tobin, mara = build_entries(tmp_path, canvas.files(501), roster)
    files = build_files(roster, [mara, replace(tobin, score=None)])
    canvas.import_grades(files["upload.csv"])
    assert canvas.grades == {(501, MARA.id): 80}
    assert read_zip(files["feedback.zip"]) == {}


def test_canvas_upload_does_not_report_late_penalty_as_change(upload_grades):
    canvas = make_canvas({}, late_penalty=10)
    canvas.submit(501, MARA, make_files(90), late=True)
    upload_grades(canvas, canvas.files(501))
    log = upload_grades(canvas, canvas.files(501))
    assert canvas.grades == {(501, MARA.id): 80}
    assert "Changed" not in log
    assert "was late, and has 80.00 in Canvas after any late penalty. upload.csv has 90" in log


def test_canvas_upload_reports_lowered_late_grade_as_change(upload_grades):
    canvas = make_canvas({})
    canvas.submit(501, MARA, make_files(70), late=True)
    canvas.grades[501, MARA.id] = 80
    assert "Changed: Quill, Mara, from 80.00 to 70." in upload_grades(canvas, canvas.files(501))


def test_canvas_upload_replaces_letter_grade(upload_grades):
    canvas = make_canvas({MARA: 95, TOBIN: 95, EA: 95}, gpa_scale={"A": 90, "B+": 80, "F": 0})
    canvas.grades = {(501, MARA.id): 85, (501, TOBIN.id): "EX", (501, EA.id): "N/A"}
    log = upload_grades(canvas, canvas.files(501))
    assert canvas.grades == {(501, MARA.id): 95, (501, TOBIN.id): "EX", (501, EA.id): "N/A"}
    assert "Quill, Mara has the letter grade 'B+'" in log


def test_canvas_feedback_for_notebook_attachment_is_notebook(tmp_path):
    canvas = make_canvas({})
    canvas.submit(501, MARA, make_files(1, "linked.ipynb") | make_files(1, "plot.pdf"))
    roster = read_roster(canvas.export(tmp_path / "roster.csv"))
    [entry] = build_entries(tmp_path, canvas.files(501), roster)
    html = "<!doctype html><title>T</title><style>p {}</style><pre>$a\n\n\n    *b* &lt;$</pre>"
    html += '<math alttext="x^2"><msup><mi>x</mi><mn>2</mn></msup></math>'
    files = build_files(roster, [replace(entry, feedback_html=html)])
    canvas.import_feedback(501, files["feedback.zip"])

    [(display_name, content)] = canvas.comments[501, MARA.id]
    notebook = nbformat.reads(content.decode(), 4)
    nbformat.validate(notebook)
    assert display_name == "linked.ipynb"
    assert notebook.metadata.kernelspec.name == "python3"
    expected = "<div>\n<pre>&#36;a&#10;&#10;\n    *b* &lt;&#36;</pre>&#36;x^2&#36;\n</div>"
    assert expected in markdown2html_mistune(notebook.cells[0].source)


def build_files_for_formula_name(make_lms, directory):
    person = MARA._replace(first="=1+1 ../..", last="@SUM(A1)")
    roster = read_roster(make_lms({}, [person]).export(directory / "roster.csv"))
    return build_files(roster, [ExportEntry(person.name, roster.rows[:1], None, 5, 100, "")])


@pytest.mark.parametrize("make_lms", [make_canvas, make_moodle])
def test_grade_sheet_escapes_formulas(make_lms, tmp_path):
    files = build_files_for_formula_name(make_lms, tmp_path)
    _, row = csv.reader(io.StringIO(files["upload.csv"].decode()))
    assert sum(cell[:2] in ("'=", "'@") for cell in row) == 1


def test_feedback_archive_strips_path_characters(tmp_path):
    files = build_files_for_formula_name(make_moodle, tmp_path)
    expected = ["11suma1_801_assignsubmission_file/feedback.html"]
    assert list(read_zip(files["feedback.zip"])) == expected


def export_titles(titles, directory):
    assignments = {number: (title, 100) for number, title in enumerate(titles, 1)}
    return Canvas(STUDENTS, assignments).export(directory / "roster.csv")


@pytest.mark.parametrize(
    "titles, expected",
    [
        (["HW 1"], "HW 1 (1)"),
        (["HW 1", UNIT], f"{UNIT} (2)"),
        (["Total variation", "HW 2"], "Total variation (1)"),
    ],
)
def test_find_grade_column_by_title(titles, expected, tmp_path):
    assert find_grade_column(read_roster(export_titles(titles, tmp_path)), UNIT, 100) == expected


@pytest.mark.parametrize(
    "titles",
    [["HW 11"], ["Midterm"], ["Quiz 1", "HW 2"], ["Quiz: total variation", "Lab: total variation"]],
)
def test_find_grade_column_ambiguous_without_column_option(titles, tmp_path):
    path = export_titles(titles, tmp_path)
    with pytest.raises(UserError, match="Pass --column"):
        find_grade_column(read_roster(path), UNIT, 100)
    assert find_grade_column(read_roster(path, titles[0]), UNIT, 100) == f"{titles[0]} (1)"


@pytest.mark.parametrize("lms", [Canvas(STUDENTS, {1: ("HW 1", 10)}), Moodle(STUDENTS, maximum=10)])
def test_find_grade_column_rejects_other_max_score(lms, tmp_path):
    roster = read_roster(lms.export(tmp_path / "roster.csv"))
    with pytest.raises(UserError, match="out of 100, but .* out of '10.00'"):
        find_grade_column(roster, UNIT, 100)


def test_build_upload_files_rejects_other_max_score(tmp_path):
    roster = read_roster(make_canvas({}).export(tmp_path / "roster.csv"))
    with pytest.raises(UserError, match="out of 50"):
        build_files(roster, [ExportEntry(MARA.name, roster.rows[:1], None, 5, 50, "")])


def test_get_assignment_key_canvas(tmp_path):
    roster = read_roster(Canvas(STUDENTS, {501: ("HW (1)", 100)}).export(tmp_path / "roster.csv"))
    assert get_assignment_key(roster, "HW (1) (501)", roster.rows[0]) == "canvas:501"


def test_get_assignment_key_moodle(tmp_path):
    roster = read_roster(Moodle(STUDENTS, start=811).export(tmp_path / "roster.csv"))
    assert get_assignment_key(roster, "Grade", roster.rows[1]) == "moodle:812"
