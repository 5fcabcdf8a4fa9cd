import os
import sys
import unicodedata
from datetime import datetime

import pytest

from fnlab.courseware.errors import UserError
from fnlab.grading.lms.roster import read_roster
from fnlab.grading.lms.submitter import Layout
from fnlab.grading.submissions import archive_reader
from fnlab.grading.submissions.discovery import list_directory_files, open_download
from tests.course import skip_unless
from tests.grading.lms.mock_systems import (
    Canvas,
    Moodle,
    make_blackboard_files,
    make_brightspace_files,
    make_people,
    write_zip,
)

ACCENTED_NAME = "Étudiante Éa"
MARA, TOBIN = make_people(2)
ASSIGNMENTS = {1: ("HW 1", 100)}
EARLIER = datetime(2026, 3, 2, 1, 15)
LATER = datetime(2026, 3, 2, 12, 5)


def read_uploads(source, roster=None, layout=None):
    with open_download(source, roster, layout) as uploads:
        uploads_by_name = {upload.submitter.name: upload for upload in uploads}
        assert len(uploads_by_name) == len(uploads)
        return uploads_by_name


def list_file_names(source, layout=None):
    uploads = read_uploads(source, layout=layout)
    return {name: [file.name for file in upload.files] for name, upload in uploads.items()}


def write_empty_members(directory, names):
    return write_zip(directory / "in.zip", dict.fromkeys(names, b""))


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
    return directory


def export_roster(lms, directory):
    return read_roster(lms.export(directory / "roster.csv"))


@pytest.mark.parametrize(
    "names, expected",
    [
        (
            [
                "doejane_11_501_lab1.ipynb",
                "doejane_LATE_11_502_lab1-1.ipynb",
                "doejane_12_9_a_1_2_b.ipynb",
            ],
            {
                "doejane_11": ["doejane_LATE_11_502_lab1-1.ipynb", "doejane_11_501_lab1.ipynb"],
                "doejane_12": ["doejane_12_9_a_1_2_b.ipynb"],
            },
        ),
        (
            [
                "Jane Doe_71_assignsubmission_file_/a.ipynb",
                "Jane Doe_72_assignsubmission_file/b.ipynb",
            ],
            {"Jane Doe_71": ["a.ipynb"], "Jane Doe_72": ["b.ipynb"]},
        ),
        (
            ["A B_7_assignsubmission_file_a.ipynb"],
            {"A B_7": ["A B_7_assignsubmission_file_a.ipynb"]},
        ),
        (["Bob.pdf", "bob.ipynb"], {"bob": ["bob.ipynb", "Bob.pdf"]}),
        (["A B_7_assignsubmission_file_/a.ipynb"], {"A B_7": ["a.ipynb"]}),
        (
            [
                "class/a/1.ipynb",
                "class/b.IPYNB",
                "class/roster.csv",
                "__MACOSX/class/._b.ipynb",
                "class/a/.ipynb_checkpoints/1.ipynb",
                "class/c/",
            ],
            {"a": ["1.ipynb"], "b": ["b.IPYNB"], "c": []},
        ),
        (["a/1.ipynb", "a/plot.png"], {"a": ["plot.png", "1.ipynb"]}),
        (["a/1.ipynb", "a/1 (1).ipynb", "b/"], {"a": ["1 (1).ipynb", "1.ipynb"], "b": []}),
        (
            ["a_1_5_x.ipynb", "late/b_2_6_x.ipynb"],
            {"a_1": ["a_1_5_x.ipynb"], "b_2": ["b_2_6_x.ipynb"]},
        ),
        (["hw/a.ipynb", "hw/b.ipynb", "roster.csv"], {"a": ["a.ipynb"], "b": ["b.ipynb"]}),
        (["a/unit/1.ipynb"], {"a": ["1.ipynb"]}),
        (
            ["a.b (1).ipynb", "c.ipynb.txt", "d\\1.ipynb"],
            {"a.b": ["a.b (1).ipynb"], "c": ["c.ipynb.txt"], "d": ["1.ipynb"]},
        ),
        (["../../a/1.ipynb", "/b/1.ipynb"], {"a": ["1.ipynb"], "b": ["1.ipynb"]}),
        (
            ["hw_01_20261234_a.ipynb", "hw_01_20261235_b.ipynb", "HW_01_20261236_c.ipynb"],
            {
                "hw_01_20261234_a": ["hw_01_20261234_a.ipynb"],
                "hw_01_20261235_b": ["hw_01_20261235_b.ipynb"],
                "HW_01_20261236_c": ["HW_01_20261236_c.ipynb"],
            },
        ),
        (
            ["team3_103_9003_01_a.ipynb", "77_104_9004_data.csv", "ли7_105_text.html"],
            {
                "team3_103": ["team3_103_9003_01_a.ipynb"],
                "77_104": ["77_104_9004_data.csv"],
                "ли7_105": ["ли7_105_text.html"],
            },
        ),
        (
            ["anon_aB3x9_9_a.ipynb", "LATE_anon_aB3x9_10_a.ipynb", "anon_12345_11_a.ipynb"],
            {
                "anon_aB3x9": ["LATE_anon_aB3x9_10_a.ipynb", "anon_aB3x9_9_a.ipynb"],
                "anon_12345": ["anon_12345_11_a.ipynb"],
            },
        ),
        (
            ["Default group_assignsubmission_file/hw_1_2_a.ipynb", "T_3_assignsubmission_file/"],
            {"Default group": ["hw_1_2_a.ipynb"], "T_3": []},
        ),
        (
            ["a.ipynb", "b.txt", "c.pdf", "index.html", "README.md"],
            {"a": ["a.ipynb"], "b": ["b.txt"], "c": ["c.pdf"]},
        ),
        (["Bob.ipynb", "bob.ipynb"], {"Bob": ["Bob.ipynb"], "bob": ["bob.ipynb"]}),
        (
            ["01_a.ipynb", "01_a (1).ipynb"],
            {"01_a": ["01_a.ipynb"], "01_a (1)": ["01_a (1).ipynb"]},
        ),
        (["a/hw_1_26_x.ipynb", "b/y.ipynb"], {"a": ["hw_1_26_x.ipynb"], "b": ["y.ipynb"]}),
        (["a_401_5_x.ipynb", "b.pdf"], {"a_401": ["a_401_5_x.ipynb"], "b": ["b.pdf"]}),
    ],
)
def test_open_download_groups_files_by_submitter(names, expected, tmp_path):
    archive = write_empty_members(tmp_path, names)
    assert list_file_names(archive) == expected
    assert list(tmp_path.iterdir()) == [archive]


@pytest.mark.parametrize(
    "names, expected_by_layout",
    [
        (["a_2025_1_1.ipynb", "b_2025_1_2.ipynb"], {"files": ["a_2025_1_1", "b_2025_1_2"]}),
        (
            ["hw_7_1_a.ipynb", "hw_7_2_b.ipynb"],
            {"files": ["hw_7_1_a", "hw_7_2_b"], "canvas": ["hw_7"]},
        ),
        (
            ["hw_7_1_a.ipynb", "hw_7_2_b.ipynb", "hw_8_3_c.ipynb", "lab_9_4_d.ipynb"],
            {"canvas": ["hw_7", "hw_8", "lab_9"]},
        ),
        (["hw_7_1001_a.ipynb"], {"files": ["hw_7_1001_a"], "canvas": ["hw_7"]}),
        (
            ["a_401_5_x.ipynb", "bob.ipynb"],
            {"canvas": ["a_401", "bob"], "files": ["a_401_5_x", "bob"]},
        ),
        (
            ["A_1_assignsubmission_file/x.ipynb", "bob/x.ipynb"],
            {"moodle": ["A_1", "bob"], "folders": ["A_1_assignsubmission_file", "bob"]},
        ),
        (
            ["s/a_401_5_x.ipynb", "t/b_402_6_x.ipynb"],
            {"canvas": ["a_401", "b_402"], "folders": ["s", "t"]},
        ),
        (
            ["7-1 - A - Mar 2, 2026 205 PM/x.ipynb", "7-2 - B - Mar 2, 2026 206 PM/x.ipynb"],
            {"brightspace": ["B_7"]},
        ),
        (["in/bob.ipynb"], {"files": ["bob"], "folders": ["in"]}),
        (["01_total_variation.ipynb"], {"files": ["01_total_variation"]}),
    ],
)
def test_open_download_ambiguous_without_layout(names, expected_by_layout, tmp_path):
    archive = write_empty_members(tmp_path, names)
    with pytest.raises(UserError) as error:
        read_uploads(archive)
    for layout, expected in expected_by_layout.items():
        assert f"--layout {layout}" in str(error.value)
        file_names = list_file_names(archive, layout)
        assert list(file_names) == expected
        assert sum(map(len, file_names.values())) == len(names)


def test_open_download_with_special_characters_and_mixed_layouts(tmp_path):
    directories = ["=1+1", "Doe, Jane", 'Doe "Jane"', "[a]*<b>", ACCENTED_NAME]
    names = [f"{directory}/a.ipynb" for directory in directories] + [
        f"{unicodedata.normalize('NFD', ACCENTED_NAME)}/notes.pdf",
        "same_1_10_a.ipynb",
        "same_late_1_11_a.ipynb",
        "same_2_12_a.ipynb",
        "same_2_13_blank.ipynb",
        "same_4_16_a.pdf",
        "section/a/1.ipynb",
        "section/b/1.ipynb",
    ]
    uploads = read_uploads(write_empty_members(tmp_path, names), layout=Layout.CANVAS)
    assert set(uploads) == {*directories, "same_1", "same_2", "same_4", "section"}
    assert len(uploads[ACCENTED_NAME].files) == 2
    versions = [(file.is_late, file.version_group) for file in uploads["same_1"].files]
    assert versions == [(True, ""), (False, "")]
    assert len({file.version_group for file in uploads["section"].files}) == 2


def test_open_download_rejects_duplicate_submitter_name(tmp_path):
    archive = write_empty_members(tmp_path, ["a_401_5_x.ipynb", "a_401.ipynb"])
    with pytest.raises(UserError, match="2 submitters are named a_401"):
        read_uploads(archive, layout=Layout.CANVAS)


@pytest.mark.parametrize("group_name", ["Team_1", "CS_101"])
@pytest.mark.parametrize("layout", [None, Layout.CANVAS])
def test_canvas_numbered_group_needs_roster(group_name, layout, tmp_path):
    canvas = Canvas([MARA, TOBIN], ASSIGNMENTS, groups={group_name: [MARA, TOBIN]})
    canvas.submit(1, MARA, {"01_total_variation.ipynb": b""})
    download = canvas.download(1, tmp_path / "in.zip")
    with pytest.raises(UserError, match="ambiguous.*Pass --roster"):
        read_uploads(download, layout=layout)
    [upload] = read_uploads(download, export_roster(canvas, tmp_path), layout).values()
    assert upload.submitter.person == group_name.lower()
    assert upload.submitter.lms_id == "4101"
    assert list(upload.submitter.attachments) == ["9001"]


def test_canvas_groups_with_long_numbers_need_roster(tmp_path):
    canvas = Canvas([MARA, TOBIN], ASSIGNMENTS, groups={"G_2001": [MARA], "G_2002": [TOBIN]})
    for person in (MARA, TOBIN):
        canvas.submit(1, person, {"a.ipynb": b""})
    download = canvas.download(1, tmp_path / "in.zip")
    with pytest.raises(UserError, match="Pass --roster"):
        read_uploads(download)
    uploads = read_uploads(download, export_roster(canvas, tmp_path))
    assert list(uploads) == ["g_2001_4101", "g_2002_4102"]


def test_canvas_group_number_equal_to_user_id(tmp_path):
    students = [MARA, TOBIN._replace(id=1)]
    canvas = Canvas(students, ASSIGNMENTS, groups={"Team_1": [MARA]})
    canvas.submit(1, MARA, {"a.ipynb": b""})
    download = canvas.download(1, tmp_path / "in.zip")
    assert list(read_uploads(download, export_roster(canvas, tmp_path))) == ["team_1_4101"]


def test_canvas_numbered_group_with_text_entry(tmp_path):
    roster = export_roster(Canvas([MARA], ASSIGNMENTS), tmp_path)
    archive = write_empty_members(tmp_path, ["team_1_4101_text.html"])
    assert list(read_uploads(archive, roster)) == ["team_1_4101"]


def test_canvas_late_numbered_group_needs_no_roster(tmp_path):
    archive = write_empty_members(tmp_path, ["team_1_LATE_4101_9001_a.ipynb"])
    assert list(read_uploads(archive)) == ["team_1_4101"]


@pytest.mark.parametrize(
    "file_name",
    ["01_total_variation.ipynb", "12_sampling.ipynb", "2026_hw.ipynb", "20261234_hw.ipynb"],
)
def test_canvas_file_name_with_leading_number_needs_no_roster(file_name, tmp_path):
    canvas = Canvas([MARA, TOBIN], ASSIGNMENTS)
    for person in (MARA, TOBIN):
        canvas.submit(1, person, {file_name: b""})
    uploads = read_uploads(canvas.download(1, tmp_path / "in.zip"))
    assert list(uploads) == ["ovarntobin_4102", "quillmara_4101"]


def test_canvas_attachment_id_equal_to_user_id(tmp_path):
    roster = export_roster(Canvas([MARA, TOBIN], ASSIGNMENTS), tmp_path)
    names = ["quillmara_4101_4102_2026_hw.ipynb", "oak_777_4102_12_sampling.ipynb"]
    uploads = read_uploads(write_empty_members(tmp_path, names), roster)
    assert list(uploads) == ["oak_777", "quillmara_4101"]


def test_sequence_canvas_is_attachment_id(tmp_path):
    canvas = Canvas([MARA], ASSIGNMENTS)
    files = []
    for name in ("z.ipynb", "a.ipynb"):
        canvas.submit(1, MARA, {name: b""})
        files += read_uploads(canvas.download(1, tmp_path / "in.zip"))["quillmara_4101"].files
    assert [(file.sequence, file.submitted_at) for file in files] == [(9001, None), (9002, None)]


@pytest.mark.parametrize("use_directories", [True, False])
def test_sequence_moodle_increases_only_on_resubmission(use_directories, tmp_path):
    moodle = Moodle([MARA, TOBIN])
    sequences = []
    for person in (MARA, TOBIN, MARA):
        moodle.submit(person, {"a.ipynb": b""})
        download = moodle.download(tmp_path / "in.zip", use_directories)
        [file] = read_uploads(download)["Mara Quill_801"].files
        assert file.submitted_at is None
        sequences.append(file.sequence)
    assert sequences[0] == sequences[1] < sequences[2]


def test_sequence_moodle_is_none_on_disk(tmp_path):
    write_files(tmp_path, {"A B_7_assignsubmission_file/a.ipynb": b""})
    assert read_uploads(tmp_path)["A B_7"].files[0].sequence is None


@pytest.mark.parametrize("name", ["a.ipynb", "A B_7_assignsubmission_onlinetext/onlinetext.html"])
def test_sequence_is_none_if_zip_date_is_not_upload_time(name, tmp_path):
    [upload] = read_uploads(write_empty_members(tmp_path, [name])).values()
    assert upload.files[0].sequence is None


def test_sequence_moodle_is_none_for_invalid_zip_date(tmp_path):
    archive = write_empty_members(tmp_path, ["A B_7_assignsubmission_file/a.ipynb"])
    content = bytearray(archive.read_bytes())
    content[content.index(b"PK\1\2") + 14] = 0  # the month and day in the central directory
    archive.write_bytes(content)
    assert read_uploads(archive)["A B_7"].files[0].sequence is None


@pytest.mark.parametrize(
    "make_files, expected_names",
    [
        (lambda *arguments: make_blackboard_files("HW_1_2", *arguments), ["u_0", "u_1"]),
        (
            lambda *arguments: make_brightspace_files(55, *arguments),
            ["Mara Quill_4101", "Tobin O'Varn_4102"],
        ),
        (
            lambda *arguments: make_brightspace_files(55, *arguments, flat=True),
            ["Mara Quill_4101", "Tobin O'Varn_4102"],
        ),
    ],
)
def test_open_download_orders_attempts_by_stated_time(make_files, expected_names, tmp_path):
    files = make_files(MARA, LATER, "a.ipynb", b"new")
    files |= make_files(MARA, EARLIER, "z.ipynb", b"old")
    files |= make_files(TOBIN, EARLIER, "a.ipynb", b"")
    files |= make_files(TOBIN, EARLIER, "b.ipynb", b"")
    with open_download(write_zip(tmp_path / "in.zip", files)) as (mara, tobin):
        assert [mara.submitter.name, tobin.submitter.name] == expected_names
        newer, older = (file for file in mara.files if file.name.endswith(".ipynb"))
        assert newer.read() == b"new"
    assert (newer.submitted_at, older.submitted_at) == (LATER, EARLIER)
    assert newer.sequence > older.sequence
    assert newer.version_group == older.version_group
    assert len({file.version_group for file in tobin.files if file.name.endswith(".ipynb")}) == 2


def test_blackboard_name_without_receipt_is_whole_prefix(tmp_path):
    names = [f"HW_{login}_attempt_2026-03-02-14-05-09_a.ipynb" for login in ("m_oak", "j_oak")]
    assert list(read_uploads(write_empty_members(tmp_path, names))) == ["HW_j_oak", "HW_m_oak"]


def test_brightspace_attempts_with_localized_dates_are_unordered(tmp_path):
    names = [f"7-1 - A B - {day} mars 2026 1405/a.ipynb" for day in (2, 10)]
    files = read_uploads(write_empty_members(tmp_path, names))["A B_7"].files
    assert [file.sequence for file in files] == [None, None]
    assert len({file.version_group for file in files}) == 2


def test_nbgrader_timestamp_applies_to_its_own_unit(tmp_path):
    files = {"a/u/u.ipynb": b"", "a/u/timestamp.txt": b"2026-03-02 02:15:00.000000 CET"}
    files |= {"a/v/v.ipynb": b"", "a/v/timestamp.txt": b"2026-03-02 12:05:00.000000 UTC\n"}
    upload = read_uploads(write_files(tmp_path, files))["a"]
    times = {file.name: file.submitted_at for file in upload.files}
    assert (times["u.ipynb"], times["v.ipynb"]) == (EARLIER, LATER)
    assert upload.submitter.layout is Layout.NBGRADER


@pytest.mark.parametrize("content", [b"soon", b"", b"\xff"])
def test_nbgrader_timestamp_invalid(content, tmp_path):
    with pytest.raises(UserError, match="a/u/timestamp.txt is not a timestamp"):
        read_uploads(write_files(tmp_path, {"a/u/timestamp.txt": content}))


@pytest.mark.parametrize(
    "path, source, expected_name",
    [
        ("bob.ipynb", "bob.ipynb", "bob"),
        ("oak_401_9_a.ipynb", "oak_401_9_a.ipynb", "oak_401"),
        ("A B_7_assignsubmission_file/a.ipynb", "A B_7_assignsubmission_file/a.ipynb", "A B_7"),
        ("A B_7_assignsubmission_file/a.ipynb", "A B_7_assignsubmission_file", "A B_7"),
    ],
)
def test_open_download_single_submitter(path, source, expected_name, tmp_path):
    write_files(tmp_path, {path: b"work", "other.ipynb": b""})
    with open_download(tmp_path / source) as [upload]:
        assert upload.submitter.name == expected_name
        assert [file.read() for file in upload.files] == [b"work"]


@pytest.mark.parametrize("system, encoding", [(0, "cp437"), (3, "utf-8")])
def test_open_download_zip_without_utf8_flag(system, encoding, tmp_path):
    name = "Brüle.ipynb".encode(encoding)
    archive = write_zip(tmp_path / "in.zip", {"x" * len(name): b"work"})
    content = bytearray(archive.read_bytes())
    content[content.index(b"PK\1\2") + 5] = system
    archive.write_bytes(content.replace(b"x" * len(name), name))
    with open_download(archive) as [upload]:
        assert upload.submitter.name == "Brüle"
        assert upload.files[0].read() == b"work"


def test_roster_confirms_canvas_layout(tmp_path):
    canvas = Canvas([MARA, TOBIN], ASSIGNMENTS)
    canvas.submit(1, MARA, {"a.ipynb": b"", "b.ipynb": b""})
    download = canvas.download(1, tmp_path / "in.zip")
    with pytest.raises(UserError, match="--layout canvas"):
        read_uploads(download)
    assert list(read_uploads(download, export_roster(canvas, tmp_path))) == ["quillmara_4101"]


def test_roster_confirms_renamed_student(tmp_path):
    roster = export_roster(Canvas([MARA], ASSIGNMENTS), tmp_path)
    names = ["stonemara_4101_1_a.ipynb", "quillmara_4101_2_a.ipynb"]
    assert list(read_uploads(write_empty_members(tmp_path, names), roster)) == ["quillmara_4101"]


def test_roster_rejects_two_submitters_for_one_row(tmp_path):
    roster = export_roster(Canvas([MARA], ASSIGNMENTS), tmp_path)
    with pytest.raises(UserError, match="u_0 and Mara Quill are both Quill, Mara"):
        read_uploads(write_empty_members(tmp_path, ["u_0.ipynb", "Mara Quill.ipynb"]), roster)


def test_roster_rejects_unmatched_file_until_renamed(tmp_path):
    roster = export_roster(Canvas([MARA], ASSIGNMENTS), tmp_path)
    path = tmp_path / "second try.ipynb"
    path.touch()
    with pytest.raises(UserError, match="Rename it.*--student ID"):
        read_uploads(path, roster)
    assert list(read_uploads(path.rename(tmp_path / "u_0.ipynb"), roster)) == ["u_0"]


@pytest.mark.parametrize("other_lms", [Canvas([MARA, TOBIN], ASSIGNMENTS), Moodle([TOBIN, MARA])])
def test_roster_rejects_unrelated_download(other_lms, tmp_path):
    moodle = Moodle([MARA, TOBIN])
    moodle.submit(MARA, {"a.ipynb": b""})
    with pytest.raises(UserError, match="Export this assignment's roster from Moodle"):
        read_uploads(moodle.download(tmp_path / "in.zip"), export_roster(other_lms, tmp_path))


def test_read_rejects_oversized_member(tmp_path, monkeypatch):
    monkeypatch.setattr(archive_reader, "MAX_NOTEBOOK_BYTES", 10**6)
    archive = write_zip(tmp_path / "in.zip", {"a.ipynb": b" " * 10**7})
    with open_download(archive) as [upload], pytest.raises(UserError, match="larger than 1 MB"):
        upload.files[0].read()


def test_read_rejects_symlink(tmp_path):
    skip_unless(sys.platform != "win32", "unprivileged symbolic links")
    write_files(tmp_path, {"source.ipynb": b"solutions", "in/b.ipynb": b""})
    os.symlink(tmp_path / "source.ipynb", tmp_path / "in" / "a.ipynb")
    with pytest.raises(UserError, match="symbolic link"):
        read_uploads(tmp_path / "in")["a"].files[0].read()


def test_open_download_rejects_too_many_files(tmp_path, monkeypatch):
    monkeypatch.setattr(archive_reader, "MAX_FILES", 2)
    with pytest.raises(UserError, match="more than 2 files"):
        read_uploads(write_empty_members(tmp_path, ["a.ipynb", "b.ipynb", "c.ipynb"]))


def test_open_download_rejects_overlong_path(tmp_path):
    with pytest.raises(UserError, match="more than 4096 characters"):
        read_uploads(write_empty_members(tmp_path, [f"a-{'1' * 5000}.ipynb"]))


@pytest.mark.parametrize(
    "source, layout, message",
    [
        ("missing.zip", None, "No such file"),
        ("in.zip", None, "not a valid zip"),
        ("in.tar.gz", None, "Extract it"),
        ("roster.csv", None, "no submissions"),
        ("a.ipynb", "sakai", "Choose from blackboard"),
    ],
)
def test_open_download_rejects_invalid_argument(tmp_path, source, layout, message):
    write_files(tmp_path, dict.fromkeys(["in.zip", "in.tar.gz", "roster.csv", "a.ipynb"], b"PK"))
    with pytest.raises(UserError, match=message):
        read_uploads(tmp_path / source, layout=layout)


def test_list_directory_files_newest_first_without_hidden_files(tmp_path):
    modified_times = {"a.ipynb": 2, "a (1).ipynb": 2, "sub/z.ipynb": 1, ".earlier/b.ipynb": 3}
    write_files(tmp_path, dict.fromkeys(modified_times, b""))
    for name, modified_time in modified_times.items():
        os.utime(tmp_path / name, (1e9, 1e9 + 60 * modified_time))
    files = [(file.name, file.version_group) for file in list_directory_files(tmp_path)]
    assert files == [("a (1).ipynb", "a"), ("a.ipynb", "a"), ("z.ipynb", "sub/z")]


def test_list_directory_files_missing_directory(tmp_path):
    assert list_directory_files(tmp_path / "missing") == []
