import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.course import LESSONS, ROOT, UNITS, read_lesson, read_source_notebook

# Imports point down this list. Any part of fnlab that it does not name is a lesson module.
LAYERS = [
    "__main__ cli",
    "grading reproduce",
    "courseware",
    "widgets plots checks",
    "LESSON",
    "_numerics",
]
RANK = {name: n for n, layer in enumerate(LAYERS) for name in layer.split()}
OF_NOTEBOOKS = {"matplotlib", "ipywidgets", "IPython", "nbgrader", "nbformat", "nbconvert"}


def rank(part):
    return RANK.get(part, RANK["LESSON"])


def imports(node, package, at_once=True):
    """Yield each name that is imported, in full, and whether loading the module does it."""
    match node:
        case ast.Import():
            yield from ((alias.name, at_once) for alias in node.names)
        case ast.ImportFrom():
            above = package[: len(package) + 1 - node.level] if node.level else ()
            module = ".".join([*above, *filter(None, [node.module])])
            yield from ((f"{module}.{alias.name}", at_once) for alias in node.names)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.If(test=ast.Name("TYPE_CHECKING")):
            at_once = False
    for child in ast.iter_child_nodes(node):
        yield from imports(child, package, at_once)


# The part of fnlab that imports, what it imports as a list of names, and whether at once.
IMPORTS = [
    (path.relative_to(ROOT).with_suffix("").parts[1], name.split("."), at_once)
    for path in sorted(ROOT.glob("fnlab/**/*.py"))
    for name, at_once in imports(ast.parse(path.read_bytes()), path.relative_to(ROOT).parent.parts)
]


def test_imports_point_from_the_tools_to_the_lessons_to_the_numerics():
    upward = {
        (part, name[1])
        for part, name, at_once in IMPORTS
        if name[0] == "fnlab" and name[1:] and rank(name[1]) < rank(part)
        # A result's own method may draw it.
        if at_once or (rank(part), name[1]) != (RANK["LESSON"], "plots")
    }
    assert upward == set()
    assert [name for part, name, _ in IMPORTS if part == "_numerics" and name == ["fnlab"]] == []


def test_a_lesson_module_loads_no_plotting_or_notebook_library():
    lessons = sorted({part for part, _, _ in IMPORTS if part not in RANK} - {"__init__"})
    script = f"from fnlab import {', '.join(lessons)}; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "fnlab.bands" in loaded and not OF_NOTEBOOKS & set(loaded)


def test_what_only_grading_imports_is_in_its_extra_and_nothing_else_is():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for_all, extra = (
        {canonicalize_name(Requirement(line).name) for line in lines}
        for lines in (project["dependencies"], project["optional-dependencies"]["grading"])
    )
    makers, users = packages_distributions(), {}
    for part, name, _ in IMPORTS:
        for maker in makers.get(name[0], []):
            users.setdefault(canonicalize_name(maker), set()).add(part)
    assert {name for name in for_all | extra if users.get(name) == {"grading"}} == extra


def test_conda_environment_matches_pip_versions():
    pip = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    conda = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    named = {re.sub("-base|-core", "", line).replace("_", "-") for line in conda[:-1]}
    pip_only = [Requirement(entry).name for entry in pip if entry not in named]
    assert pip_only == ["nbgrader", "py-landlock"]


@pytest.mark.parametrize(
    "name",
    ["ipython", "ipywidgets", "jupyter-server", "jupyterlab", "mistune", "nbconvert", "nbgrader"],
)
def test_dependency_with_used_internals_has_upper_bound(name):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = project["dependencies"] + project["optional-dependencies"]["grading"]
    specifiers = {
        requirement.name: requirement.specifier for requirement in map(Requirement, lines)
    }
    assert "<" in {specifier.operator for specifier in specifiers[name]}


def test_ipython_traceback_has_no_escaped_ansi_codes(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    source = "def divide(x):\n    return x / 0\ndivide(1)"
    command = [sys.executable, "-m", "IPython", "--colors=neutral", "-c", source]
    traceback = subprocess.run(command, capture_output=True, encoding="utf-8").stdout
    assert "\x1b[" in traceback
    assert "return x / 0" in re.sub(r"\x1b\[[\d;]*m", "", traceback)
    assert "^[" not in traceback


def test_every_relative_link_leads_somewhere():
    pages = [
        (p.parent, p.read_text("utf-8")) for p in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    ]
    notebooks = [(ROOT / "notebooks", read_lesson(name)) for name in LESSONS]
    notebooks += [(ROOT / "solutions" / unit, read_source_notebook(unit)) for unit in UNITS]
    for folder, notebook in notebooks:
        pages += [(folder, cell.source) for cell in notebook.cells if cell.cell_type == "markdown"]
    links = [
        folder / link for folder, text in pages for link in re.findall(r"]\(([^:#)]+)[#)]", text)
    ]
    assert len(links) > 30
    assert [link for link in links if not link.exists()] == []
