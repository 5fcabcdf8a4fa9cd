"""Storing grades in nbgrader's gradebook, and reading results from it."""
