"""Static checks for errors in a source notebook that would give wrong scores or leak solutions."""

import ast
import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from nbformat import NotebookNode

from fnlab.courseware.notebook.cells import (
    get_grade_id,
    get_max_score,
    is_grade_cell,
    is_solution_cell,
    is_test_cell,
    remove_hidden_tests,
)

REGIONS = ("HIDDEN TESTS", "SOLUTION", "MARK SCHEME")
DELIMITERS = [f"{boundary} {region}" for region in REGIONS for boundary in ("BEGIN", "END")]
HEADING_WITH_POINTS = re.compile(r"^##+ (.*?) \((\d*\.?\d+) points?\) *$", re.MULTILINE)
# The total, the autograded points and the manually graded points. The last two are optional.
POINTS_SUMMARY = re.compile(
    r"(\d*\.?\d+) points(?:: (\d*\.?\d+) for code[^.]*?(?:and (\d*\.?\d+) for|\.))?"
)
HIDDEN_REGION = re.compile(
    r"^.*BEGIN HIDDEN TESTS.*\n(?P<body>(?s:.*?))^.*END HIDDEN TESTS", re.MULTILINE
)
COMPARISON_FUNCTIONS = ("allclose", "isclose", "array_equal", "all", "any")
ASSERTION_FUNCTION = re.compile(r"assert|^(expect|require|numbers|unpack)$")
WIDGET_FUNCTION = re.compile(r"interact\w*|observe|on_click")


@dataclass
class _StatedPoints:
    """A number of points in the notebook's text, and the sum of the cells that it describes."""

    location: str
    stated: float
    actual: float = 0


def find_source_errors(source_notebook: NotebookNode) -> list[str]:
    """Return one message for each error in `source_notebook`."""
    messages = []
    for number, cell in enumerate(source_notebook.cells, start=1):
        errors = _find_delimiter_errors(cell.source)
        if not errors and is_test_cell(cell):
            errors = _find_test_errors(cell.source)
        cell_name = get_grade_id(cell) or f"cell {number}"
        messages += [f"{cell_name}: {error}" for error in errors]
    for points in (*_read_heading_points(source_notebook), *_read_total_points(source_notebook)):
        if abs(points.stated - points.actual) > 1e-6:
            messages.append(
                f"{points.location} states {points.stated:g} points where the cells have "
                f"{points.actual:g}."
            )
    return messages


def fill_hidden_blocks(test_source: str) -> str:
    """Insert `pass` before the hidden regions if removing them would leave an empty block."""

    def insert_pass(region: re.Match[str]) -> str:
        statement = re.search(r"^([ \t]*)[^#\s]", region["body"], re.MULTILINE)
        if statement is None:
            return region[0]
        return f"{statement[1]}pass\n{region[0]}"

    try:
        ast.parse(remove_hidden_tests(test_source))
    except SyntaxError:
        return HIDDEN_REGION.sub(insert_pass, test_source)
    return test_source


def _read_heading_points(notebook: NotebookNode) -> list[_StatedPoints]:
    """Return the points of each heading, which describe the cells up to the next such heading."""
    headings = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and not is_solution_cell(cell):
            for title, points in HEADING_WITH_POINTS.findall(cell.source):
                headings.append(_StatedPoints(title, float(points)))
        if is_grade_cell(cell) and headings:
            headings[-1].actual += cell.metadata.nbgrader.get("points", 0)
    return headings


def _read_total_points(notebook: NotebookNode) -> Iterator[_StatedPoints]:
    """Yield the totals that the first cell states."""
    summary = POINTS_SUMMARY.search(notebook.cells[0].source)
    if summary is None:
        return
    total = get_max_score(notebook)
    test_cells = filter(is_test_cell, notebook.cells)
    autograded = sum(cell.metadata.nbgrader.get("points", 0) for cell in test_cells)
    actual_totals = (total, autograded, total - autograded)
    for stated, actual in zip(summary.groups(), actual_totals, strict=True):
        if stated:
            yield _StatedPoints("The first cell", float(stated), actual)


def _find_delimiter_errors(source: str) -> list[str]:
    """Return a message for each misspelled delimiter or, if there is none, each unpaired region."""
    errors = []
    for line in source.splitlines():
        is_comment = line.lstrip().startswith(("#", "==="))
        if not is_comment or any(delimiter in line for delimiter in DELIMITERS):
            continue
        normalized = " ".join(re.findall("[A-Z]+", line.upper())).replace("START", "BEGIN")
        for delimiter in difflib.get_close_matches(normalized, DELIMITERS, n=1, cutoff=0.8):
            errors.append(f"{line.strip()!r} is not a delimiter. Write {delimiter}.")
    if errors:
        return errors
    for region in REGIONS:
        boundaries = "".join(re.findall(f"(BEGIN|END) {region}", source))
        if not re.fullmatch("(BEGINEND)*", boundaries):
            errors.append(f"BEGIN {region} and END {region} do not come in pairs.")
    return errors


def _find_test_errors(source: str) -> list[str]:
    try:
        module = ast.parse(source)
        ast.parse(remove_hidden_tests(fill_hidden_blocks(source)))
    except SyntaxError as error:
        return [f"the test, with or without its hidden region, is not valid Python: {error}."]
    nodes = list(ast.walk(module))
    statements = list(module.body)
    for node in nodes:
        if isinstance(node, ast.FunctionDef) and _has_exercise_decorator(node):
            statements += node.body
    errors = [
        f"`{ast.unparse(node)}` cannot fail, whatever its value. Assert it, or use checks.expect."
        for node in statements
        if isinstance(node, ast.Expr) and _is_unasserted(node, is_last=node is module.body[-1])
    ]
    if any(WIDGET_FUNCTION.fullmatch(_get_name(node)) for node in nodes):
        errors.append("a widget suppresses its callback's exceptions. Call the function directly.")
    if not errors and not any(map(_is_assertion, nodes)):
        errors.append("the test asserts nothing.")
    return errors


def _has_exercise_decorator(function: ast.FunctionDef) -> bool:
    return any(
        _get_name(node) == "exercise"
        for decorator in function.decorator_list
        for node in ast.walk(decorator)
    )


def _is_unasserted(statement: ast.Expr, is_last: bool) -> bool:
    """Return True if an expression statement looks like a test but discards its value.

    nbgrader would interpret the value of a cell's last statement as a partial score.
    """
    value = statement.value
    if not isinstance(value, ast.Call):
        is_docstring = isinstance(value, ast.Constant) and isinstance(value.value, str)
        return not is_docstring
    function_name = _get_name(value.func)
    if function_name in COMPARISON_FUNCTIONS:
        return True
    return is_last and not _is_assertion(value) and function_name != "print"


def _is_assertion(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return bool(ASSERTION_FUNCTION.search(_get_name(node.func)))
    return isinstance(node, ast.Assert | ast.Raise)


def _get_name(node: ast.AST) -> str:
    """Return the identifier of a name or attribute node, or "" for any other node."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute):
        return node.attr
    return ""
