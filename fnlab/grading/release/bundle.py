"""Writing the students' copy of the course: `fnlab release --bundle`.

A bundle has no file in the directories where a student works. Its notebooks are in .handout/,
from which `fnlab update` installs them.
"""

import io
import logging
import posixpath
import re
import shutil
import time
import zipfile
from collections.abc import Collection, Sequence
from pathlib import Path

import nbformat

from fnlab.courseware.errors import UserError
from fnlab.courseware.paths import (
    ASSIGNMENTS_DIRECTORY,
    HANDOUT_DIRECTORY,
    LESSONS_DIRECTORY,
    PACKAGE_MANIFEST,
    START_PAGE,
    write_atomically,
)
from fnlab.courseware.student.bundle_install import BUNDLE_ROOT
from fnlab.courseware.student.release_stamp import add_release_stamp
from fnlab.grading.course import Course
from fnlab.grading.release.package_files import read_package_files
from fnlab.grading.release.student_versions import (
    describe_released_files,
    generate_validated_assignment,
)

logger = logging.getLogger(__name__)

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
DOCUMENTATION_PAGES = ("students", "glossary", "api", "data", "results", "errata")
# Exact paths and no globs, so that a stray file of solutions or grades is never included.
COURSE_FILES = (
    "pyproject.toml",
    "environment.yml",
    START_PAGE,
    *(f"docs/{page}.md" for page in DOCUMENTATION_PAGES),
)
REPOSITORY_FILES = {
    ".gitignore": b"/assignments/\n/notebooks/\n/backups/\n/.delivered.json\n"
    b"/.installed-release.json\n/.venv/\n/uv.lock\n/build/\n*.egg-info/\n__pycache__/\n",
    ".binder/runtime.txt": b"python-3.12\n",
    ".binder/requirements.txt": b".\n",
}
STUDENT_MAKE_RULE = re.compile(r"^(BIN :=|lab:|\$\(COURSE\):)", re.MULTILINE)
RELATIVE_LINK = re.compile(r"!?\[(?P<text>[^\[\]]*)\]\((?P<target>[\w./-]+\.[a-z]+)(#[\w-]*)?\)")
ZIP_SYSTEM_UNIX = 3


def write_bundle(start: Path, units: Sequence[str], destination: Path) -> list[str]:
    """Write `units` (default: all) to the zip or directory `destination`, and return their names.

    The assignments are regenerated, because those in assignments/ may contain answers.
    """
    if destination.name.isdigit():
        raise UserError(
            f"--bundle takes a zip or a directory, not {destination}. Put the units before it."
        )
    course = Course.find(start)
    unit_names = course.get_units(list(units))
    files = add_release_stamp(_collect_bundle_files(course, unit_names), destination)
    if destination.suffix.lower() == ".zip":
        write_zip(destination, {f"{BUNDLE_ROOT}/{name}": files[name] for name in files})
    else:
        _write_directory(destination, files | REPOSITORY_FILES)
    for unit in unit_names:
        logger.info("%s", "\n".join(describe_released_files(course, unit)))
    return unit_names


def _collect_bundle_files(course: Course, units: list[str]) -> dict[str, bytes]:
    """Return the content of each file by its path in the bundle."""
    root = course.root
    names = [*COURSE_FILES, *(f"{LESSONS_DIRECTORY}/{unit}.ipynb" for unit in units)]
    files = {name: (root / name).read_bytes() for name in names if (root / name).exists()}
    files["README.md"] = (TEMPLATE_DIRECTORY / "bundle_readme.md").read_bytes()
    files["Makefile"] = _extract_student_rules(root / "Makefile")
    support_files: dict[str, bytes] = {}
    for unit in units:
        for name, content in generate_validated_assignment(course, unit).files.items():
            group = files if name == f"{unit}.ipynb" else support_files
            group[f"{ASSIGNMENTS_DIRECTORY}/{unit}/{name}"] = content
    pyproject = (root / "pyproject.toml").read_bytes()
    referring_files = files | support_files
    package_files = read_package_files(root, pyproject, referring_files, include_grading=False)
    link_targets = {*files, *support_files, *package_files}
    files = {name: _remove_broken_links(name, files[name], link_targets) for name in files}
    files |= support_files | package_files
    files[PACKAGE_MANIFEST] = "\n".join(sorted(package_files)).encode()
    return {_get_bundle_path(name): content for name, content in files.items()}


def _get_bundle_path(name: str) -> str:
    if name.startswith((ASSIGNMENTS_DIRECTORY, LESSONS_DIRECTORY)):
        return f"{HANDOUT_DIRECTORY}/{name}"
    return name


def _extract_student_rules(makefile: Path) -> bytes:
    """Return the paragraphs of `makefile` that `make lab` needs."""
    paragraphs = makefile.read_text("utf-8").split("\n\n")
    return "\n\n".join(filter(STUDENT_MAKE_RULE.search, paragraphs)).encode() + b"\n"


def _remove_broken_links(name: str, content: bytes, link_targets: Collection[str]) -> bytes:
    """Replace each relative Markdown link to a path outside `link_targets` with its text."""

    def replace_link(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(name), link["target"]))
        return link[0] if target in link_targets else link["text"]

    if name.endswith(".md"):
        return RELATIVE_LINK.sub(replace_link, content.decode()).encode()
    if not name.endswith(".ipynb"):
        return content
    notebook = nbformat.reads(content.decode(), 4)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = RELATIVE_LINK.sub(replace_link, cell.source)
    return (nbformat.writes(notebook) + "\n").encode()


def write_zip(destination: Path, files: dict[str, bytes]) -> None:
    """Write `files` to the zip `destination`. A file that starts with `#!` is executable."""
    # With a fixed timestamp, Python would reuse the bytecode of an earlier bundle.
    timestamp = time.localtime()[:6]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            mode = 0o100755 if content.startswith(b"#!") else 0o100644
            entry = zipfile.ZipInfo(name, timestamp)
            entry.create_system = ZIP_SYSTEM_UNIX
            entry.external_attr = mode << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    write_atomically(destination, buffer.getvalue())


def _write_directory(destination: Path, files: dict[str, bytes]) -> None:
    """Write to a new directory, an empty clone, or an earlier bundle, keeping its other files."""
    names = {path.name for path in destination.glob("*")}
    is_bundle = {HANDOUT_DIRECTORY, ".binder"} <= names and "solutions" not in names
    if not is_bundle and names - {".git", ".gitignore", "README.md", "LICENSE"}:
        raise UserError(f"{destination} holds other files than a bundle. Pass a new directory.")
    for name in names & {HANDOUT_DIRECTORY, "fnlab"}:
        shutil.rmtree(destination / name)
    for name, content in files.items():
        write_atomically(destination / name, content)
