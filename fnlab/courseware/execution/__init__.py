"""Notebook execution, shared by `fnlab check` and by grading.

`executor.execute_notebook` runs a reconstructed submission, and `result_collection.collect_result`
reads the scores and messages from it. The student's cells run in the student process and the test
cells in the test process, so that an answer can neither modify nor read a test. Both are forked
from a server that has run the set-up cell, and both are confined by the sandbox.
"""
