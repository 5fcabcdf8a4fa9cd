"""The support files of an assignment: the files that its source notebook declares.

The declaration is a list of relative paths in the notebook's metadata:
`"fnlab": {"files": ["table.csv"]}`. No other file in the source directory is released, or is
available during grading.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath

from nbformat import NotebookNode
from nbgrader.utils import find_all_files

from fnlab.courseware.errors import UserError
from fnlab.courseware.notebook.cells import is_grade_cell, is_solution_cell, read_notebook

SOLUTION_DELIMITER = re.compile(b"BEGIN (SOLUTION|HIDDEN|MARK SCHEME)")


def describe_declaration(names: Sequence[str] = ("FILE",)) -> str:
    """Return the instruction for declaring the files `names`."""
    declaration = json.dumps({"files": list(names)}, ensure_ascii=False)
    return (
        f'add "fnlab": {declaration} to the source notebook\'s metadata '
        "(in JupyterLab: Property Inspector > Advanced Tools > Notebook metadata)"
    )


def read_support_files(
    source_directory: Path, source_notebook: NotebookNode, ignore_patterns: list[str]
) -> dict[str, bytes]:
    """Return the content of each declared file, by its path relative to `source_directory`.

    Raise a UserError if a declared file cannot be released, or if the notebook has no declaration
    but refers to a file: without that file, correct answers could fail.
    """
    names = _get_declared_names(source_directory, source_notebook)
    if names is None:
        _check_no_file_is_referenced(source_directory, source_notebook, ignore_patterns)
        return {}
    return {name: _read_declared_file(source_directory, name) for name in sorted(names)}


def find_undeclared_files(
    source_directory: Path, source_notebook: NotebookNode, ignore_patterns: list[str]
) -> list[str]:
    """Return the relative paths of the undeclared files that match none of `ignore_patterns`."""
    paths = map(Path, find_all_files(str(source_directory), ignore_patterns))
    names = {path.relative_to(source_directory).as_posix() for path in paths}
    names.discard(f"{source_directory.name}.ipynb")
    return sorted(names.difference(_get_declared_names(source_directory, source_notebook) or ()))


def _get_declared_names(source_directory: Path, source_notebook: NotebookNode) -> list[str] | None:
    """Return the declared paths in normalized form, or None if there is no declaration."""
    metadata = source_notebook.metadata.get("fnlab", {})
    match metadata:
        case {"files": list(names)} if all(isinstance(name, str) for name in names):
            return [PurePosixPath(name.replace("\\", "/")).as_posix() for name in names]
        case dict() if "files" not in metadata:
            return None
    raise UserError(
        f'The source notebook of {source_directory.name} has "fnlab": {json.dumps(metadata)} in '
        'its metadata. Expected a list of paths, as in "fnlab": {"files": ["table.csv"]}.'
    )


def _read_declared_file(source_directory: Path, name: str) -> bytes:
    unit = source_directory.name
    path = source_directory / name
    prefix = f"The source notebook of {unit} declares {name!r}, which"
    remedy = 'remove it from "files" in the notebook\'s metadata.'
    # PureWindowsPath recognizes the absolute paths of both Windows and POSIX.
    if PureWindowsPath(name).anchor or ".." in PurePosixPath(name).parts:
        raise UserError(
            f"{prefix} is not a relative path inside {source_directory}. Copy the file there and "
            f"declare its relative path, or {remedy}"
        )
    if not path.is_file():
        raise UserError(
            f"{prefix} is not a file in {source_directory}. Declare each file by its exact "
            f"relative path, or {remedy}"
        )
    if not path.resolve().is_relative_to(source_directory.resolve()):
        raise UserError(
            f"{prefix} is a link out of {source_directory}. Replace the link with a copy, or "
            f"{remedy}"
        )
    if any(part.startswith(".") for part in PurePosixPath(name).parts):
        raise UserError(
            f"{prefix} is a hidden file, so `fnlab update` would not install it. Rename it, or "
            f"{remedy}"
        )
    if path.name.startswith(unit) or path.resolve().name.startswith(unit):
        raise UserError(
            f"{prefix} is named like a copy of the source notebook. Rename it if it contains no "
            f"solutions, or {remedy}"
        )
    content = path.read_bytes()
    if SOLUTION_DELIMITER.search(content) or _is_graded_notebook(path, content):
        raise UserError(f"{prefix} contains solutions or tests. Delete them, or {remedy}")
    return content


def _is_graded_notebook(path: Path, content: bytes) -> bool:
    """Return True for a notebook with solution or grade cells, which need no delimiters."""
    if path.suffix.lower() != ".ipynb":
        return False
    try:
        notebook = read_notebook(content)
    except UserError as error:
        raise UserError(f"Cannot read the declared notebook {path}: {error}.") from None
    return any(is_solution_cell(cell) or is_grade_cell(cell) for cell in notebook.cells)


def _check_no_file_is_referenced(
    source_directory: Path, source_notebook: NotebookNode, ignore_patterns: list[str]
) -> None:
    """Raise a UserError if the notebook appears to use a file in `source_directory`.

    Validation does not detect this: it does not execute the manually graded cells.
    """
    names = find_undeclared_files(source_directory, source_notebook, ignore_patterns)
    referenced = [name for name in names if _is_referenced(PurePosixPath(name), source_notebook)]
    if referenced:
        raise UserError(
            f"The source notebook of {source_directory.name} appears to use "
            f"{', '.join(referenced)}, but declares no files. Only declared files are released "
            f"and available during grading: {describe_declaration(referenced)}. List only what "
            "students may read; the list may be empty."
        )


def _is_referenced(path: PurePosixPath, notebook: NotebookNode) -> bool:
    """Return True if any cell has the file's name, or if code could import or construct it."""
    top_level_name = re.escape(PurePosixPath(path.parts[0]).stem)
    patterns = [rf"""["'/]{top_level_name}["'/]"""]
    if path.suffix:
        patterns.append(rf"""{re.escape(path.suffix)}["']""")
    if path.suffix == ".py":
        patterns.append(rf"\b(import|from)\b.*\b{top_level_name}\b")
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    if re.search("|".join(patterns), code):
        return True
    return any(path.name in cell.source for cell in notebook.cells)
