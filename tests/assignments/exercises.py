"""The masters' exercises, each with its test cell and its students' answers."""

import ast
import importlib
import inspect
import re
from dataclasses import dataclass
from types import ModuleType

from tests.course import UNITS, find_cell, get_nbgrader_metadata, is_test, read_source_notebook


@dataclass
class Exercise:
    unit: str
    name: str  # of the function, and the grade id of its cell
    answer: str  # the master's
    test: str
    given: str  # the imports and draft functions that the notebook provides
    bank: ModuleType

    def __str__(self):
        return f"{self.unit[:2]}-{self.name}"

    @property
    def visible_test(self):
        return re.sub(r"### BEGIN HIDDEN TESTS.*### END HIDDEN TESTS", "", self.test, flags=re.S)

    @property
    def other_right_answer(self):
        imports = definitions(inspect.getsource(self.bank), ast.Import | ast.ImportFrom)
        return f"{imports}\n{inspect.getsource(getattr(self.bank, self.name))}"

    @property
    def wrong_answers(self):
        """Pairs of an answer and the words that its hint must contain."""
        header, body = self.answer.split("### BEGIN SOLUTION")
        edits = self.bank.WRONG[self.name]
        assert [old for old, _, _ in edits if old not in body] == [], f"{self}: stale edits"
        return [(header + body.replace(old, new), words) for old, new, words in edits]


def definitions(source, kinds):
    return "\n".join(
        ast.unparse(node) for node in ast.parse(source).body if isinstance(node, kinds)
    )


def exercises_of(unit):
    master = read_source_notebook(unit)
    bank = importlib.import_module(f"tests.assignments.answers.unit_{unit[:2]}")
    locked = [
        c.source for c in master.cells if get_nbgrader_metadata(c).get("locked") and not is_test(c)
    ]
    given = definitions("\n".join(locked), ast.Import | ast.ImportFrom | ast.FunctionDef)
    for cell in filter(is_test, master.cells):
        name = get_nbgrader_metadata(cell)["grade_id"].removesuffix("_test")
        yield Exercise(unit, name, find_cell(master, name).source, cell.source, given, bank)


EXERCISES = [exercise for unit in UNITS for exercise in exercises_of(unit)]
