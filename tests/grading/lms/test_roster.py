import pandas as pd
import pytest

from fnlab.courseware.errors import UserError
from fnlab.grading.lms.roster import read_roster
from fnlab.grading.lms.roster_model import LockState
from fnlab.grading.lms.submitter import Layout, Submitter
from tests.grading.lms.mock_systems import GERMAN, Canvas, Moodle, make_people, read_zip, write_zip

STUDENTS = make_people(3)
CANVAS = Canvas(STUDENTS, {501: ("HW 1", 100), 502: ("HW 2; part (a)", 12.5), 503: ("HW 1", 5)})
CANVAS_HEADER = "Student,ID,Section,HW 1 (501)\nPoints Possible,,,100\n"
MOODLE_HEADER = "Identifier,Full name,Status,Grade,Maximum grade,Last modified (grade)\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "roster.csv"


def read_cells(path):
    return pd.read_csv(path, header=None, dtype=str, na_filter=False)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"separator": ";", "decimal": ",", "encoding": "utf-8-sig"},
        {"separator": "\t", "split_names": True},
    ],
)
def test_read_roster_canvas(options, path):
    roster = read_roster(CANVAS.export(path, **options), "hw 2; part (a)")
    actual = [(row.id, row.first_name, row.last_name, row.handles[1]) for row in roster.rows[:3]]
    expected = [(str(person.id), person.first, person.last, person.login) for person in STUDENTS]
    assert actual == expected
    assert roster.grade_column == "HW 2; part (a) (502)"
    assert len(roster.max_scores) == 3
    assert roster.max_scores[roster.grade_column] == f"12{options.get('decimal', '.')}50"


def test_read_roster_moodle_groups_in_german(path):
    moodle = Moodle(STUDENTS, groups={7: ("Team 7", STUDENTS[:2])}, language=GERMAN)
    moodle.locked.add(STUDENTS[1].id)
    roster = read_roster(moodle.export(path, ";"))
    assert roster.system is Layout.MOODLE
    assert roster.max_scores == {"Bewertung": "100,00"}
    assert [(row.id, row.email, row.group, row.lock_state) for row in roster.rows] == [
        ("801", "u0@example.edu", "Team 7", LockState.UNLOCKED),
        ("802", "u1@example.edu", "Team 7", LockState.LOCKED),
        ("803", "u2@example.edu", "Default group", LockState.UNLOCKED),
    ]


def test_read_roster_moodle_anonymous(path):
    row = read_roster(Moodle(STUDENTS, blind=True).export(path)).rows[0]
    assert (row.label, row.last_name) == ("Participant 801", "")


def test_read_roster_moodle_without_submission_columns(path):
    header = MOODLE_HEADER.replace("Maximum grade,", "Maximum grade,Grade can be changed,")
    path.write_text(header + "Participant 1,A B,,,100,No,-")
    assert read_roster(path).rows[0].lock_state is LockState.LOCKED


@pytest.mark.parametrize("lms", [CANVAS, Moodle(STUDENTS)])
def test_read_roster_saved_as_workbook(lms, path):
    workbook_path = path.with_suffix(".xlsx")
    read_cells(lms.export(path)).to_excel(workbook_path, header=False, index=False, startrow=2)
    assert read_roster(workbook_path).rows == read_roster(path).rows


@pytest.mark.parametrize("lms", [CANVAS, Moodle(STUDENTS)])
def test_read_roster_with_title_rows(lms, path):
    expected = read_roster(lms.export(path))
    text = read_cells(path).to_csv(sep=";", header=False, index=False)
    path.write_bytes(f"sep=;\nMy class\n\n{text}".encode())
    assert read_roster(path) == expected


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_read_roster_rejects_other_encoding(encoding, path):
    with pytest.raises(UserError, match="not UTF-8.*save it as 'CSV UTF-8'"):
        read_roster(CANVAS.export(path, encoding=encoding))


def test_read_roster_rejects_names_replaced_by_question_marks(path):
    path.write_text(CANVAS_HEADER + '"Ульм, Вера",1,,', "cp1252", "replace")
    with pytest.raises(UserError, match=r"'\?+, \?+' for the id 1.*another encoding"):
        read_roster(path)


def test_read_roster_rejects_double_encoded_names(path):
    path.write_text(CANVAS.export(path).read_text("cp1252"), "utf-8")
    with pytest.raises(UserError, match="BrÃ¼le.*another encoding"):
        read_roster(path)


@pytest.mark.parametrize(
    "member, content",
    [
        ("xl/worksheets/sheet1.xml", b"<a"),
        ("xl/workbook.xml", b'<workbook><calcPr unknown="1"/></workbook>'),
    ],
)
def test_read_roster_rejects_corrupt_workbook(member, content, path):
    workbook_path = path.with_suffix(".xlsx")
    read_cells(CANVAS.export(path)).to_excel(workbook_path)
    write_zip(workbook_path, read_zip(workbook_path.read_bytes()) | {member: content})
    with pytest.raises(UserError, match="cannot be read"):
        read_roster(workbook_path)


@pytest.mark.parametrize("column, expected", [(None, None), ("503", "HW 1 (503)")])
def test_read_roster_selects_canvas_column(column, expected, path):
    assert read_roster(CANVAS.export(path), column).grade_column == expected


@pytest.mark.parametrize("column, count", [("HW 1", "2"), ("Current Score", "no")])
def test_read_roster_rejects_ambiguous_or_unknown_column(column, count, path):
    message = rf"{count} grade columns.*--column with one of 'HW 1 \(501\)'"
    with pytest.raises(UserError, match=message):
        read_roster(CANVAS.export(path), column)


def test_read_roster_moodle_grade_heading_needs_column_option(path):
    path.write_text(MOODLE_HEADER.replace("Grade,", "Mark,") + "Participant 1,A B,,,100,-")
    with pytest.raises(UserError, match="--column.*'Mark'"):
        read_roster(path)
    assert read_roster(path, "mark").max_scores == {"Mark": "100"}


def test_read_roster_rejects_missing_file(path):
    with pytest.raises(UserError, match="No such file"):
        read_roster(path)


@pytest.mark.parametrize(
    "content, message",
    [
        ("", "neither Canvas"),
        ("First name,Email,Course total (Real)\nMara,m@example.edu,3", "neither Canvas"),
        (CANVAS_HEADER, "no students"),
        (CANVAS_HEADER + "A,1,,\nB,1,,", "id 1 in 2 rows"),
        (CANVAS_HEADER + "A,1.2E+16,,", "Row 3 .* '1.2E"),
        (CANVAS_HEADER + "A,1,,8,5", "Row 3 .* more cells"),
        ("Student,ID,Section,HW 1 (501)\nA,1,,", "Points Possible"),
        (MOODLE_HEADER + "Participant 1,A,,,100,-\nTotal,,,,,", "Row 3 .* 'Total'"),
    ],
)
def test_read_roster_rejects_invalid_content(content, message, path):
    path.write_text(content)
    with pytest.raises(UserError, match=message):
        read_roster(path)


@pytest.mark.parametrize(
    "name, expected",
    [
        *((name, ["801"]) for name in ["801", "U0@example.edu", "mara_quill", "Quill, Mara"]),
        ("Tobin O'Varn_804", ["804"]),
        *((name, []) for name in ["Mara", "Quill", "u0", "80", "Tobin O'Varn", "Submitted", "-"]),
    ],
)
def test_find_rows_requires_unique_exact_match(name, expected, path):
    duplicate_name = STUDENTS[1]._replace(id=1, email="other@example.edu")
    roster = read_roster(Moodle([*STUDENTS, duplicate_name]).export(path))
    rows = roster.find_rows(Submitter(Layout.FILES, name, name))
    assert [row.id for row in rows] == expected


def test_find_rows_by_blackboard_login(path):
    submitter = Submitter(Layout.BLACKBOARD, "u_1", "Toby O'Varn", "HW_u_1", login="u_1")
    assert [row.id for row in read_roster(CANVAS.export(path)).find_rows(submitter)] == ["4102"]
