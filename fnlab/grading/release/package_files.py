"""Selecting the files of the fnlab package that go into a bundle or an autograder.

A module is selected only if something that is distributed refers to it, directly or indirectly.
So a stray file under fnlab/ is not distributed, but an instructor's helper module is.
"""

import logging
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from fnlab.courseware.notebook.cells import read_notebook

logger = logging.getLogger(__name__)

GRADING_PACKAGE = "fnlab.grading"
QUALIFIED_NAME = re.compile(r"\bfnlab(?:\.\w+)+")
FROM_IMPORT = re.compile(r"\bfrom +(\.*)([\w.]*) +import +(\([^)]*\)|.*)")


def read_package_files(
    root: Path, pyproject: bytes, referring_files: dict[str, bytes], *, include_grading: bool
) -> dict[str, bytes]:
    """Return the package's files by path relative to `root`, the directory that contains fnlab/.

    These are the modules that fnlab's entry points or the `referring_files` refer to,
    and the package data that those modules use, within the patterns in `pyproject`.
    """
    modules = {
        name: path
        for name, path in _find_modules(root).items()
        if include_grading or not f"{name}.".startswith(f"{GRADING_PACKAGE}.")
    }
    package_data = tomllib.loads(pyproject.decode())["tool"]["setuptools"]["package-data"]
    pending = {"fnlab", "fnlab.__main__"}
    for name, content in referring_files.items():
        pending.update(_find_references(_extract_text(name, content), package=""))
    files = {}
    while pending:
        name = pending.pop()
        pending.update(_get_parent_packages(name).intersection(modules))
        module_path = modules.pop(name, None)
        if module_path is None:
            continue
        paths = [module_path]
        if name in package_data:
            paths += _find_data_files(module_path.parent, package_data[name], pyproject)
        package = ".".join(module_path.parent.relative_to(root).parts)
        for path in paths:
            content = path.read_bytes()
            files[path.relative_to(root).as_posix()] = content
            pending.update(_find_references(_extract_text(path.name, content), package))
    for name, path in modules.items():
        if not name.startswith(GRADING_PACKAGE):
            logger.info("%s: not included, as nothing imports it", path.relative_to(root))
    return files


def _find_modules(root: Path) -> dict[str, Path]:
    """Return the path of each importable module under `root`/fnlab, by qualified name."""
    modules = {}
    for path in sorted((root / "fnlab").rglob("*.py")):
        parts = path.relative_to(root).with_suffix("").parts
        if all(part.isidentifier() for part in parts):
            modules[".".join(parts).removesuffix(".__init__")] = path
    return modules


def _find_data_files(directory: Path, patterns: list[str], pyproject: bytes) -> list[Path]:
    """Return the files that match `patterns` and that `pyproject` or the package's code names."""
    code = b"".join(path.read_bytes() for path in directory.glob("*.py"))
    return [
        path
        for pattern in patterns
        for path in directory.glob(pattern)
        if path.is_file() and path.name.encode() in code + pyproject
    ]


def _extract_text(name: str, content: bytes) -> str:
    """Return the text in which to search for references: for a notebook, its cells' sources."""
    if name.endswith(".ipynb"):
        return "\n".join(cell.source for cell in read_notebook(content).cells)
    return content.decode(errors="replace")


def _find_references(text: str, package: str) -> Iterator[str]:
    """Yield the qualified names in `text`, resolving relative imports against `package`.

    Strings count too, because the command line and the fork server load modules by name.
    """
    yield from QUALIFIED_NAME.findall(text)
    for dots, module, imported_names in FROM_IMPORT.findall(text):
        if dots:
            base_package = package.rsplit(".", len(dots) - 1)[0]
            module = f"{base_package}.{module}".removesuffix(".")
        yield module
        for name in re.findall(r"\w+", imported_names):
            yield f"{module}.{name}"


def _get_parent_packages(name: str) -> set[str]:
    parts = name.split(".")
    return {".".join(parts[:length]) for length in range(1, len(parts))}
