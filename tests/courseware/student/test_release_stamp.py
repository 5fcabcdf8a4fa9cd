"""An older bundle never replaces a newer one, and a misplaced one is reported."""

import re
import zipfile
from pathlib import Path

import pytest

from fnlab.cli import main
from fnlab.courseware.paths import PACKAGE_MANIFEST
from fnlab.courseware.student.release_stamp import BUNDLE_STAMP_FILE, add_release_stamp
from tests.course import ROOT
from tests.courseware.student.helpers import ASSIGNMENT, extract_bundle, read_notebook_text

RELEASED_ASSIGNMENT = f".handout/{ASSIGNMENT}"


@pytest.fixture
def write_bundle(tmp_path):
    """Return a function that writes a minimal zip, whose title and module contain `version`."""

    def write(version, is_stamped=True, name=None):
        notebook = (ROOT / RELEASED_ASSIGNMENT).read_bytes()
        files = {
            RELEASED_ASSIGNMENT: notebook.replace(b"# Assignment 1", f"# {version}".encode()),
            PACKAGE_MANIFEST: b"package/version.py",
            "package/version.py": version.encode(),
        }
        path = tmp_path / (name or f"{version}.zip")
        if is_stamped:
            files = add_release_stamp(files, path)
        with zipfile.ZipFile(path, "w") as archive:
            for file_name, content in files.items():
                archive.writestr(f"fnlab-course/{file_name}", content)
        return path

    return write


@pytest.fixture
def install_bundle(tmp_path, monkeypatch):
    """Return a function that unzips a bundle as the working directory, and updates it."""

    def install(bundle):
        monkeypatch.chdir(extract_bundle(bundle, tmp_path))
        assert main(["update"]) == 0

    return install


def assert_installed(version):
    assert read_notebook_text(ASSIGNMENT).startswith(f"# {version}")
    assert Path("package/version.py").read_text() == version


def delete_files_named_in(message):
    for name in re.search(r"delete (.*), and", message)[1].split(" and "):
        Path(name).unlink()


@pytest.mark.parametrize("is_stamped", [True, False])
def test_update_older_zip_is_refused(write_bundle, install_bundle, capsys, is_stamped):
    older = write_bundle("first", is_stamped)
    install_bundle(write_bundle("second"))

    assert main(["update", str(older)]) == 1

    assert "is older" in capsys.readouterr().err
    assert_installed("second")


def test_update_older_zip_is_refused_before_first_update(write_bundle, tmp_path, monkeypatch):
    older = write_bundle("first")
    monkeypatch.chdir(extract_bundle(write_bundle("second"), tmp_path))

    assert main(["update", str(older)]) == 1

    assert Path("package/version.py").read_text() == "second"


@pytest.mark.parametrize("is_stamped", [True, False])
def test_update_older_zip_rolls_back_after_remedy(write_bundle, install_bundle, capsys, is_stamped):
    older = write_bundle("first", is_stamped)
    install_bundle(write_bundle("second"))
    main(["update", str(older)])

    delete_files_named_in(capsys.readouterr().err)

    assert main(["update", str(older)]) == 0
    assert_installed("first")


def test_update_older_bundle_unzipped_manually_is_refused(
    write_bundle, install_bundle, tmp_path, capsys
):
    older = write_bundle("first")
    newer = write_bundle("second")
    install_bundle(newer)
    extract_bundle(older, tmp_path)

    assert main(["update"]) == 1
    assert main(["check", ASSIGNMENT]) == 1

    assert capsys.readouterr().err.count("with the latest zip") == 2
    assert read_notebook_text(ASSIGNMENT).startswith("# second")
    assert main(["update", str(newer)]) == 0
    assert_installed("second")


def test_update_older_bundle_unzipped_manually_rolls_back_after_remedy(
    write_bundle, install_bundle, tmp_path, capsys
):
    older = write_bundle("first")
    install_bundle(write_bundle("second"))
    extract_bundle(older, tmp_path)
    main(["update"])

    delete_files_named_in(capsys.readouterr().err)

    assert main(["update"]) == 0
    assert_installed("first")


def test_update_unstamped_zip_installs_on_unstamped_directory(write_bundle, install_bundle):
    install_bundle(write_bundle("first", is_stamped=False))
    assert main(["update", str(write_bundle("second", is_stamped=False))]) == 0
    assert_installed("second")


def test_update_earlier_zip_of_same_files_is_accepted(write_bundle, install_bundle):
    earlier = write_bundle("first", name="earlier.zip")
    install_bundle(write_bundle("first"))
    assert main(["update", str(earlier)]) == 0


@pytest.mark.parametrize("subdirectory", [".", "course"])
def test_update_nested_bundle_is_reported_until_installed(
    write_bundle, install_bundle, capsys, subdirectory
):
    install_bundle(write_bundle("first"))
    newer = write_bundle("second")
    nested_root = extract_bundle(newer, Path(subdirectory))

    assert main(["update"]) == 1

    output = capsys.readouterr().out
    assert f"{nested_root.as_posix()}: this newer bundle was unpacked inside" in output
    assert "up to date" not in output
    assert main(["update", str(newer)]) == 0
    assert_installed("second")


def test_update_inside_nested_bundle_is_refused(write_bundle, install_bundle, capsys, monkeypatch):
    install_bundle(write_bundle("first"))
    monkeypatch.chdir(extract_bundle(write_bundle("second"), Path.cwd()))

    assert main(["update"]) == 1

    assert "inside your course directory" in capsys.readouterr().err
    assert not Path("assignments").exists()


def test_add_release_stamp_changes_only_with_content(tmp_path):
    stamp = add_release_stamp({"a": b"1"}, tmp_path)[BUNDLE_STAMP_FILE]
    (tmp_path / BUNDLE_STAMP_FILE).parent.mkdir()
    (tmp_path / BUNDLE_STAMP_FILE).write_bytes(stamp)

    assert add_release_stamp({"a": b"1"}, tmp_path)[BUNDLE_STAMP_FILE] == stamp
    assert add_release_stamp({"a": b"2"}, tmp_path)[BUNDLE_STAMP_FILE] != stamp
