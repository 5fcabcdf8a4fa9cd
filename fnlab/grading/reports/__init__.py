"""Views of the gradebook: grades.csv, feedback pages and the manual grading page."""
