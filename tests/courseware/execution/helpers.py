"""Building and executing small notebooks."""

from nbformat.v4 import new_code_cell, new_notebook

from fnlab.courseware.execution import sandbox
from fnlab.courseware.execution.executor import execute_notebook
from fnlab.courseware.execution.processes import ExecutionConfig
from fnlab.courseware.execution.result_collection import collect_result

SETUP_SOURCE = "import numpy as np\nfrom fnlab import checks"


def make_cell(source, grade_id="cell", **nbgrader_metadata):
    if not nbgrader_metadata:
        return new_code_cell(source)
    metadata = {"grade_id": grade_id, "points": 1, **nbgrader_metadata}
    return new_code_cell(source, metadata={"nbgrader": metadata})


def make_test_cell(source, grade_id="f_test"):
    return make_cell(source, grade_id, grade=True)


def execute_cells(*cells, setup_source=SETUP_SOURCE, **config):
    """Execute `cells` in place, after a set-up cell, and return the notebook."""
    config.setdefault("sandbox", sandbox.get_landlock_version() > 0)
    notebook = new_notebook(cells=[make_cell(setup_source, "setup", locked=True), *cells])
    return execute_notebook(notebook, ExecutionConfig(**config))


def get_messages(*cells, **config):
    """Execute `cells`, and return the message of each grade cell, which is "" for a pass."""
    return [cell.message for cell in collect_result(execute_cells(*cells, **config)).cells]
