"""The result of grading a notebook, and the one derivation of its score.

`fnlab check`, the Gradescope autograder, the gradebook and every report use these two classes.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class CellResult:
    """The result of one grade cell: an autograded test, or a manually graded answer."""

    grade_id: str
    title: str
    max_score: float
    is_autograded: bool
    message: str  # what is wrong, without hidden test cases; empty if nothing is
    score: float | None  # None while the cell needs a manual grade
    has_manual_score: bool = False
    comment: str = ""


@dataclass(frozen=True, kw_only=True)
class GradingResult:
    """The result of one notebook."""

    cells: tuple[CellResult, ...] = ()
    notes: tuple[str, ...] = ()  # shown to the student
    late_penalty: float = 0

    @property
    def raw_score(self) -> float:
        """The sum of the cells' scores, before the late penalty."""
        return sum(cell.score or 0 for cell in self.cells)

    @property
    def score(self) -> float:
        """The score after the late penalty."""
        return max(self.raw_score - self.late_penalty, 0)

    @property
    def max_auto_score(self) -> float:
        """The sum of the autograded cells' points."""
        return sum(cell.max_score for cell in self.cells if cell.is_autograded)

    @property
    def needs_manual_grade(self) -> bool:
        """Whether any cell has no score yet."""
        return any(cell.score is None for cell in self.cells)
