"""Importing downloads and single files, through `fnlab grade`."""

import json

import pytest

from tests.grading.lms.mock_systems import Canvas, Moodle, make_people, write_zip
from tests.grading.minimal_course import OTHER_UNIT, QUESTION, UNIT, make_work

MARA, TOBIN = make_people(2)
MARA_NAME, TOBIN_NAME = "quillmara_4101", "ovarntobin_4102"


def write_canvas_downloads(directory, *rounds):
    """Return a download after each round of submissions, which is a file for each student."""
    canvas = Canvas([MARA, TOBIN], {})
    paths = []
    for index, contents in enumerate(rounds):
        for person, content in zip((MARA, TOBIN), contents, strict=False):
            canvas.submit(501, person, {"hw.ipynb": content})
        paths.append(canvas.download(501, directory / f"{index}.zip"))
    return paths


def count_attempts(course):
    course.run("attempts", UNIT)
    return course.output.count(" attempt ")


def test_import_canvas_downloads_in_any_order(minimal, tmp_path):
    rounds = [[make_work(score)] for score in (10, 20, 10)]
    first, second, third = write_canvas_downloads(tmp_path, *rounds)
    scores = []
    for path in (second, first, third, second):
        minimal.grade(source=path)
        scores.append(minimal.read_scores()[MARA_NAME])
    assert scores == [20, 20, 10, 10]
    assert count_attempts(minimal) == 3


def test_import_moodle_downloads_in_any_order(minimal, tmp_path):
    moodle = Moodle([MARA])
    paths = []
    for score in (10, 20):
        moodle.submit(MARA, {"hw.ipynb": make_work(score)})
        paths.append(moodle.download(tmp_path / f"{score}.zip"))
    for path in reversed(paths):
        minimal.grade(source=path)
        assert minimal.read_scores() == {"Mara Quill_801": 20}


def test_import_older_download_prints_working_select_command(minimal, tmp_path):
    first, second = write_canvas_downloads(tmp_path, [make_work(10)], [make_work(20)])
    minimal.grade(source=second)
    minimal.grade(source=first)
    [command] = minimal.find_printed_commands()
    assert minimal.run(*command) == 0
    minimal.grade(source=second)
    assert minimal.read_scores() == {MARA_NAME: 10}


def test_import_single_file_then_older_download_conflicts(minimal, tmp_path):
    [download] = write_canvas_downloads(tmp_path, [make_work(40), make_work(50)])
    correction = minimal.write_single_file("Mara Quill.ipynb", make_work(70))
    minimal.grade(source=correction)
    rows = minimal.grade(source=download)
    assert minimal.read_scores() == {MARA_NAME: "conflict", TOBIN_NAME: 50}
    assert minimal.exit_status == 1
    assert "Mara Quill.ipynb" in rows[MARA_NAME]["notes"] and "0.zip" in rows[MARA_NAME]["notes"]
    assert "--select" not in minimal.read_feedback(MARA_NAME)

    scores = set()
    for command in minimal.find_printed_commands():
        assert minimal.run(*command) == 0
        minimal.grade(source=download)
        scores.add(minimal.read_scores()[MARA_NAME])
    assert scores == {40, 70}


def test_import_single_file_survives_same_download(minimal, tmp_path):
    [download] = write_canvas_downloads(tmp_path, [make_work(40)])
    correction = minimal.write_single_file("Mara Quill.ipynb", make_work(70))
    for source in (download, correction, download):
        minimal.grade(source=source)
    assert minimal.read_scores() == {MARA_NAME: 70}


def test_import_same_single_file_again_changes_nothing(minimal):
    first = minimal.write_single_file("a.ipynb", make_work(10))
    minimal.grade(source=first)
    minimal.grade("--student", "a", source=minimal.write_single_file("hw.ipynb", make_work(20)))
    assert minimal.grade(source=first)["a"]["score"] == "20" and "stays selected" in minimal.output


def test_import_ignores_invalid_source_of_other_unit(minimal):
    (minimal.root / "solutions" / OTHER_UNIT / f"{OTHER_UNIT}.ipynb").write_text("<<<<<<<")
    minimal.submit("a.ipynb", make_work(10))
    assert minimal.grade()["a"]["score"] == "10"


def test_import_changed_file_in_plain_directory_conflicts_until_replace(minimal):
    minimal.submit("a.ipynb", make_work(10))
    minimal.grade()
    minimal.submit("a.ipynb", make_work(20))
    assert minimal.grade()["a"]["status"] == "conflict"
    assert minimal.grade("--replace")["a"]["score"] == "20"


def test_import_with_replace_keeps_other_students_correction(minimal):
    for name in ("ann", "bob"):
        minimal.submit(f"{name}.ipynb", make_work(10))
    minimal.grade()
    minimal.grade(source=minimal.write_single_file("Bob.ipynb", make_work(80)))
    minimal.submit("ann.ipynb", make_work(20))
    minimal.grade("--replace")
    assert minimal.read_scores() == {"ann": 20, "bob": 80} and "stays selected" in minimal.output
    assert minimal.grade("--replace", "--only", "bob")["bob"]["score"] == "10"


def test_import_single_file_of_other_unit_names_that_unit(minimal):
    path = minimal.write_single_file("a.ipynb", make_work(10, unit=OTHER_UNIT))
    assert minimal.grade(source=path) is None and f"a.ipynb is {OTHER_UNIT}" in minimal.output


def test_import_resaved_notebook_does_not_conflict(minimal):
    minimal.submit("a.ipynb", make_work(10))
    minimal.grade()
    minimal.submit("a.ipynb", json.dumps(json.loads(make_work(10)), indent=4).encode())
    assert minimal.grade()["a"]["score"] == "10"


def test_import_with_replace_and_only_changes_one_student(minimal, tmp_path):
    first, second = write_canvas_downloads(tmp_path, [make_work(10)] * 2, [make_work(20)] * 2)
    minimal.grade(source=second)
    minimal.grade("--replace", "--only", MARA_NAME, source=first)
    assert minimal.read_scores() == {MARA_NAME: 10, TOBIN_NAME: 20}


def test_import_unreadable_resubmission_keeps_manual_grade(minimal, tmp_path):
    first, second = write_canvas_downloads(tmp_path, [make_work(10, "Because.")], [b"{"])
    minimal.grade(source=first)
    minimal.set_manual_score(MARA_NAME, 15, QUESTION)
    assert minimal.grade(source=second)[MARA_NAME]["status"] == "conflict"
    minimal.run(*minimal.find_printed_commands()[0])
    row = minimal.regrade()[MARA_NAME]
    assert (row["score"], row["status"]) == ("25", "graded")


@pytest.mark.parametrize(
    "name, content", [("essay.pdf", b"%PDF"), ("hw.ipynb", make_work(80, unit=OTHER_UNIT))]
)
@pytest.mark.parametrize("options", [(), ("--replace",)])
def test_import_download_of_other_assignment_is_refused(minimal, tmp_path, name, content, options):
    [download] = write_canvas_downloads(tmp_path, [make_work(10), make_work(20)])
    minimal.grade(source=download)
    files = {f"{prefix}_9900_{name}": content for prefix in (MARA_NAME, TOBIN_NAME)}
    minimal.grade(*options, source=write_zip(tmp_path / "other.zip", files))
    assert minimal.exit_status == 1 and "pass --force" in minimal.output
    minimal.regrade()
    assert minimal.read_scores() == {MARA_NAME: 10, TOBIN_NAME: 20}


def test_import_with_force_accepts_download_without_notebooks(minimal):
    minimal.submit("a.pdf", b"%PDF")
    assert minimal.grade("--force")["a"]["status"] == "no notebook"


def test_import_several_notebooks_prints_working_remedy(minimal):
    paths = [minimal.submit(f"a/{score}.ipynb", make_work(score)) for score in (10, 20)]
    minimal.submit("b/hw.ipynb", make_work(30))
    assert minimal.grade()["a"]["status"] == "several notebooks"
    [command] = minimal.find_printed_commands()
    assert minimal.run(*(paths[1] if word == "FILE" else word for word in command)) == 0
    assert minimal.grade()["a"]["score"] == "20"


def test_import_malformed_notebook_affects_one_student(minimal):
    notebook = json.loads(make_work(10, "Because."))
    notebook["cells"][-1]["source"] = "![](attachment:\ud800)"
    notebook["cells"][-1]["attachments"] = {"\ud800": {"image/png": "AAAA"}}
    minimal.submit("a.ipynb", json.dumps(notebook).encode())
    minimal.submit("b.ipynb", make_work(20))
    minimal.grade()
    assert minimal.read_scores() == {"a": 10, "b": 20}


def test_import_restores_deleted_attempt_file(minimal):
    minimal.submit("a.ipynb", make_work(10))
    minimal.grade()
    for path in (*minimal.root.glob("attempts/*/*.ipynb"), *minimal.root.glob("submitted/a/*/*")):
        path.unlink()
    assert "import the student's file again" in minimal.regrade()["a"]["notes"]
    assert minimal.grade()["a"]["score"] == "10"


def test_import_loose_files_in_submitted_directory(minimal):
    minimal.submit("a.ipynb", make_work(10))
    minimal.grade()
    (minimal.root / "submitted" / "b.ipynb").write_bytes(make_work(20))
    for _ in range(2):
        minimal.grade(source=minimal.root / "submitted")
        assert minimal.read_scores() == {"a": 10, "b": 20}
    assert count_attempts(minimal) == 2


@pytest.mark.parametrize(
    "options, message",
    [
        (["--select", "99"], "--select 99 is no attempt"),
        (["--only", "b"], "No student with the id b"),
        (["--replace"], "--replace needs SUBMISSIONS"),
        (["--column", "HW"], "--column needs --roster"),
        (["--extension", "0"], "--extension needs --only"),
        (["--only", "a", "--extension", "-1"], "must be 0 to"),
        (["--only", "a", "--extension", "1"], "no due date"),
    ],
)
def test_grade_invalid_option_is_named(minimal, options, message):
    minimal.submit("a.ipynb", make_work(10))
    minimal.grade()
    assert minimal.run("grade", UNIT, *options) == 1 and message in minimal.output
