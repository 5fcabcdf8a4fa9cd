"""The plugin that makes `nbgrader export` write the scores that `fnlab grade` reports."""

import csv
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import CsvExportPlugin

from fnlab.grading.course import Course
from fnlab.grading.gradebook.connection import ensure_current_schema
from fnlab.grading.gradebook.repository import SubmissionRepository
from fnlab.grading.gradebook.results import compute_results


class GradebookExport(CsvExportPlugin):
    """nbgrader's CSV, with current penalties, without stale grades, and empty without a score."""

    def export(self, gradebook: Gradebook) -> None:
        course = Course(self.config)
        ensure_current_schema(course, gradebook)
        results = {}
        for unit in course.get_units():
            for result in compute_results(SubmissionRepository(course, unit, gradebook)):
                results[unit, result.student_id] = result
        super().export(gradebook)

        path = Path(self.to or "grades.csv")
        with path.open(newline="") as file:  # in the locale's encoding, as nbgrader wrote it
            header, *rows = csv.reader(file, quoting=csv.QUOTE_NONE)
        # nbgrader does not quote names, so the score columns are counted from the end.
        raw_score_index = header.index("raw_score") - len(header)
        score_index = header.index("score") - len(header)
        for row in rows:
            key = row[0], row[header.index("student_id")]
            if key in results:
                result = results[key]
                row[raw_score_index] = str(float(result.raw_score)) if result.has_score else ""
                row[score_index] = str(float(result.score)) if result.has_score else ""
        path.write_text("".join(",".join(row) + "\n" for row in [header, *rows]))
