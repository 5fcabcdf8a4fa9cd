import pytest

from tests.grading.simulated_term import run_term


@pytest.mark.slow
def test_simulated_term_uploads_expected_grades(tmp_path):
    run_term(tmp_path, student_count=7, unit_count=2)
