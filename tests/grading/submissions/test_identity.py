"""Which submitters are one student, and which are two."""

import re
from datetime import datetime

import pytest

from tests.grading.lms.mock_systems import (
    Canvas,
    Moodle,
    make_blackboard_files,
    make_brightspace_files,
    make_people,
    write_zip,
)
from tests.grading.minimal_course import OTHER_UNIT, QUESTION, UNIT, make_work

MARA, TOBIN = make_people(2)
RENAMED_MARA = MARA._replace(last="Stone")
OTHER_MARA = MARA._replace(id=5202, login="v_0", email="v0@example.edu")
TIME = datetime(2026, 3, 2, 14, 5)


def import_files(course, files, *options, unit=UNIT, lms=None):
    """Grade a zip, and return the ids of the students who then have a submission for `unit`."""
    if not isinstance(files, dict):
        files = dict.fromkeys(files, make_work(10, unit=unit))
    if lms:
        options += ("--roster", lms.export(course.directory / "roster.csv"))
    source = write_zip(course.directory / "download.zip", files)
    course.output_directory = course.directory / unit
    assert course.run("grade", unit, source, "--out", course.output_directory, *options) == 0, (
        course.output
    )
    return sorted(row["id"].removeprefix("'") for row in course.read_grades().values())


def make_canvas(people, column_id=501):
    return Canvas(people, {column_id: ("HW 1", 100)})


def make_moodle(people, unit=UNIT, **options):
    moodle = Moodle(people, **options)
    for person in people:
        moodle.submit(person, {"hw.ipynb": make_work(10, unit=unit)})
    return moodle


def test_student_ids_are_distinct_safe_and_stable(minimal):
    names = ["a b", "a_b", "a#b", "a%b", "x" * 200, "x" * 201, "张", "李", "-a", "a.", "?"]
    names += ["Bob", "bob", "CON", "nul.x", "com1", "Вера Ульм", "मीरा"]
    paths = [f"{name}/a.ipynb" for name in names]
    ids = import_files(minimal, paths)
    assert len({student_id.casefold() for student_id in ids}) == len(names)
    assert {"a_b", "Bob"} <= set(ids) and not {"CON", "nul.x", "com1"} & set(ids)
    assert not any(re.search(r"[ -/:-@\[-^]", item) or len(item) > 64 for item in ids)
    for prefix in ("张_", "Вера_Ульм_", "मीरा_"):
        assert any(student_id.startswith(prefix) for student_id in ids)
    assert import_files(minimal, paths, unit=OTHER_UNIT) == ids


def test_student_names_are_filled_in_and_never_overwritten(minimal):
    with minimal.open_gradebook() as gradebook:
        gradebook.add_student("ovarntobin_4102", first_name="Toby")
    files = ["quillmara_4101_1_a.ipynb", "ovarntobin_4102_2_a.ipynb"]
    import_files(minimal, files, lms=make_canvas([MARA, TOBIN]))
    with minimal.open_gradebook() as gradebook:
        names = {(student.first_name, student.last_name) for student in gradebook.students}
    assert names == {("Mara", "Quill"), ("Toby", None)}


@pytest.mark.parametrize(
    "first, second",
    [
        (["quillmara_4101_1_a.ipynb"], ["stonemara_LATE_4101_2_a.ipynb"]),
        (
            make_brightspace_files(5, MARA, TIME, "a.ipynb", make_work(10)),
            make_brightspace_files(
                6, RENAMED_MARA, TIME, "a.ipynb", make_work(10, unit=OTHER_UNIT)
            ),
        ),
        (
            make_blackboard_files("HW 1", MARA, TIME, "a.ipynb", make_work(10)),
            make_blackboard_files(
                "HW 2", RENAMED_MARA, TIME, "a.ipynb", make_work(10, unit=OTHER_UNIT)
            ),
        ),
    ],
)
def test_student_keeps_id_across_units_and_names(minimal, first, second):
    assert import_files(minimal, first) == import_files(minimal, second, unit=OTHER_UNIT)


def test_moodle_students_are_linked_across_units_by_email(minimal):
    first = make_moodle([MARA, TOBIN])
    second = make_moodle([TOBIN, RENAMED_MARA], OTHER_UNIT, start=901)
    ids = import_files(minimal, first.files(), lms=first)
    assert import_files(minimal, second.files(), unit=OTHER_UNIT, lms=second) == ids
    assert import_files(minimal, second.files(), unit=OTHER_UNIT) == ids


def test_moodle_roster_after_blind_grading_keeps_student(minimal):
    first = make_moodle([MARA])
    second = make_moodle([MARA], OTHER_UNIT, start=901, blind=True)
    import_files(minimal, first.files(), lms=first)
    ids = import_files(minimal, second.files(), unit=OTHER_UNIT)
    second.blind = False
    assert import_files(minimal, second.files(), unit=OTHER_UNIT, lms=second) == ids
    assert import_files(minimal, [f"{MARA.email}.ipynb"], unit=OTHER_UNIT, lms=second) == ids


def test_moodle_entries_with_one_address_are_merged(minimal, tmp_path):
    moodle = make_moodle([MARA])
    import_files(minimal, moodle.files())
    minimal.regrade("--roster", Moodle([MARA], start=901).export(tmp_path / "other.csv"))
    minimal.grade(source=minimal.write_single_file(f"{MARA.email}.ipynb", make_work(80)))
    minimal.regrade("--roster", moodle.export(tmp_path / "roster.csv"))
    assert list(minimal.read_scores().values()) == ["conflict"]


def test_moodle_namesakes_with_one_address_are_two_students(minimal):
    moodle = make_moodle([MARA, MARA._replace(id=1)])
    assert len(import_files(minimal, moodle.files(), lms=moodle)) == 2


def test_moodle_group_of_one_is_not_its_member(minimal):
    individual = make_moodle([MARA])
    grouped = make_moodle([MARA], OTHER_UNIT, start=901, groups={7: ("Team", [MARA])})
    first_ids = import_files(minimal, individual.files(), lms=individual)
    assert import_files(minimal, grouped.files(), unit=OTHER_UNIT, lms=grouped) != first_ids


@pytest.mark.parametrize("system", ["canvas", "moodle"])
def test_namesakes_in_two_sections_have_their_own_grades(minimal, system):
    sections = [make_canvas([MARA]), make_canvas([OTHER_MARA], 601)]
    if system == "moodle":
        sections = [Moodle([MARA]), Moodle([OTHER_MARA], start=901)]
    for _ in range(2):
        for lms, score in zip(sections, (10, 20), strict=True):
            import_files(minimal, {"Mara Quill.ipynb": make_work(score)}, lms=lms)
            lms.import_grades(minimal.read_upload())
            assert list(lms.grades.values()) == [score]
    assert sorted(minimal.read_scores().values()) == [10, 20]

    late_file = minimal.write_single_file("Mara Quill.ipynb", make_work(30))
    minimal.grade(source=late_file)
    student_ids = re.search(r"matches 2 students: (\S+), (\S+)\.", minimal.output).groups()
    minimal.grade("--student", student_ids[1], source=late_file)
    assert sorted(minimal.read_scores().values()) == [10, 30]


@pytest.mark.parametrize("name", ["Mara Quill", "quill_mara", "4101", "quillmara_4101"])
def test_late_file_without_roster_joins_student_of_download(minimal, name):
    import_files(minimal, ["quillmara_4101_1_a.ipynb"])
    minimal.grade(source=minimal.write_single_file(f"{name}.ipynb", make_work(70)))
    assert minimal.read_scores() == {"quillmara_4101": 70}


def test_late_file_without_roster_uses_earlier_roster(minimal):
    canvas = make_canvas([MARA, TOBIN])
    import_files(minimal, ["quillmara_4101_1_a.ipynb"], lms=canvas)
    for person, score in ((MARA, 70), (TOBIN, 60)):
        minimal.grade(source=minimal.write_single_file(f"{person.login}.ipynb", make_work(score)))
    minimal.regrade("--roster", minimal.directory / "roster.csv")
    canvas.import_grades(minimal.read_upload())
    assert canvas.grades == {(501, MARA.id): 70, (501, TOBIN.id): 60}


@pytest.mark.parametrize("remedy", ["--student", "--roster"])
def test_late_file_of_unknown_name_is_refused_with_working_remedies(minimal, tmp_path, remedy):
    import_files(minimal, ["quillmara_4101_1_a.ipynb"])
    late_file = minimal.write_single_file(f"{MARA.login}.ipynb", make_work(70))
    minimal.grade(source=late_file)
    assert minimal.exit_status == 1 and remedy in minimal.output
    roster = make_canvas([MARA]).export(tmp_path / "roster.csv")
    minimal.grade(remedy, roster if remedy == "--roster" else "quillmara_4101", source=late_file)
    assert minimal.read_scores() == {"quillmara_4101": 70}


def test_unknown_student_option_adds_student_only_with_force(minimal):
    import_files(minimal, ["quillmara_4101_1_a.ipynb"])
    late_file = minimal.write_single_file("hw.ipynb", make_work(70))
    minimal.grade("--student", "quilmara", source=late_file)
    assert minimal.exit_status == 1 and "--student ID --force" in minimal.output
    minimal.grade("--student", "quilmara", "--force", source=late_file)
    assert minimal.read_scores() == {"quillmara_4101": 10, "quilmara": 70}


def test_merge_keeps_latest_choice_of_duplicate(minimal):
    minimal.grade(source=minimal.write_single_file("Mara Quill.ipynb", make_work(10)))
    [view_path] = minimal.root.glob(f"submitted/*/{UNIT}/*.ipynb")
    view_path.write_bytes(make_work(20))
    import_files(minimal, ["quillmara_4101_1_a.ipynb"], unit=OTHER_UNIT)
    minimal.output_directory = minimal.directory / UNIT
    [row] = minimal.regrade().values()
    assert (row["id"], row["score"]) == ("quillmara_4101", "20")


def test_error_after_merge_leaves_conflict(minimal):
    minimal.grade(source=minimal.write_single_file("u_0.ipynb", make_work(70)))
    import_files(minimal, ["quillmara_4101_1_a.ipynb"])
    roster = make_canvas([MARA]).export(minimal.directory / "roster.csv")
    minimal.regrade("--roster", roster, "--only", "u_0")
    assert "No student with the id u_0" in minimal.output
    minimal.regrade()
    assert minimal.read_scores() == {"quillmara_4101": "conflict"}


def test_file_named_like_unit_is_imported_with_student_option(minimal):
    path = minimal.write_single_file(f"{UNIT}.ipynb", make_work(70))
    assert minimal.grade(source=path) is None and "--student ID" in minimal.output
    assert minimal.grade("--student", "a", source=path)["a"]["score"] == "70"


def test_roster_merges_duplicate_student_with_manual_grade(minimal):
    minimal.grade(source=minimal.write_single_file("u_0.ipynb", make_work(70, "Because.")))
    minimal.set_manual_score("u_0", 15, QUESTION, "Clear.")
    assert len(import_files(minimal, ["quillmara_4101_1_a.ipynb"])) == 2
    minimal.regrade("--roster", make_canvas([MARA]).export(minimal.directory / "roster.csv"))
    assert minimal.read_scores() == {"quillmara_4101": "conflict"}
    minimal.run(*minimal.find_printed_commands()[1])
    row = minimal.regrade()["quillmara_4101"]
    assert (row["score"], row["status"]) == ("85", "graded")
    assert "Clear." in minimal.read_feedback("quillmara_4101")
    with minimal.open_gradebook() as gradebook:
        assert [student.id for student in gradebook.students] == ["quillmara_4101"]


def test_anonymous_grades_move_to_student_when_canvas_reveals_names(minimal):
    canvas = make_canvas([MARA])
    canvas.submit(501, MARA, {"hw.ipynb": make_work(70, "Because.")})
    [anonymous_id] = import_files(minimal, canvas.files(501, anonymous=True))
    minimal.set_manual_score(anonymous_id, 15, QUESTION)
    for anonymous in (False, True):
        import_files(minimal, canvas.files(501, anonymous=anonymous))
        assert minimal.read_scores() == {"quillmara_4101": 85}
    minimal.regrade("--roster", canvas.export(minimal.directory / "roster.csv"))
    canvas.import_grades(minimal.read_upload())
    assert canvas.grades == {(501, MARA.id): 85}


def test_group_members_who_share_attachment_are_two_students(minimal):
    import_files(minimal, ["anon_aaaaa_9_a.ipynb"])
    ids = import_files(minimal, ["oak_4001_9_a.ipynb", "elm_4002_9_a.ipynb"])
    assert ids == ["elm_4002", "oak_4001"]


def test_exchange_directories_are_their_own_ids(minimal):
    names = ["Bob", "a+b@example.edu", "jürgen"]
    for name in names:
        directory = minimal.root / "submitted" / name / UNIT
        directory.mkdir(parents=True)
        (directory / f"{UNIT}.ipynb").write_bytes(make_work(10))
    assert sorted(row["id"] for row in minimal.regrade().values()) == names


def test_removed_student_starts_without_old_attempts(minimal):
    import_files(minimal, {"quillmara_4101_2_a.ipynb": make_work(70)})
    with minimal.open_gradebook() as gradebook:
        gradebook.remove_student("quillmara_4101")
    assert import_files(minimal, ["stonemara_4101_1_a.ipynb"]) == ["stonemara_4101"]
    assert minimal.read_scores() == {"stonemara_4101": 10}
