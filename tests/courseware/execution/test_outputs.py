"""The instructor sees whole outputs, as text or images."""

import json

import nbformat
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_notebook

from fnlab.courseware.execution.display_data import convert_mime_bundle
from fnlab.courseware.execution.html_text import TRUNCATION_MARKER, convert_html_to_text
from fnlab.courseware.execution.outputs import (
    convert_saved_outputs,
    parse_reported_outputs,
    set_cell_outputs,
)
from fnlab.courseware.notebook.saved_outputs import read_saved_outputs
from tests.courseware.execution.helpers import execute_cells, make_cell

TABLE_SOURCE = """import pandas as pd
from IPython.display import HTML
table = pd.DataFrame({f"a_long_column_name_{j}": range(100 * j, 100 * j + 70) for j in range(6)})"""
TABLE_VALUES = {str(100 * column + row) for column in range(6) for row in range(70)}

TEXT = st.sampled_from(["", "a", "\ud800", "\0", "<td>", "<table><td colspan=x>\udfff", "<![a"])
VALUES = st.recursive(TEXT | st.none() | st.integers(), lambda items: st.lists(items, max_size=3))
MIME_TYPES = st.sampled_from(["text/plain", "text/html", "image/png", "image/svg+xml", "\ud800"])
SAVED_OUTPUTS = st.one_of(
    VALUES,
    st.fixed_dictionaries({"data": st.dictionaries(MIME_TYPES, VALUES) | VALUES}),
    st.fixed_dictionaries({"text": VALUES}),
    st.fixed_dictionaries({"ename": VALUES, "evalue": VALUES}),
)
REPORTED_OUTPUTS = VALUES | st.tuples(
    st.sampled_from(["text", "html_text", "image", "error", "omitted", "unknown"]),
    VALUES,
    MIME_TYPES,
    st.just("other") | VALUES,
)


def assert_outputs_can_be_saved(outputs):
    cell = new_code_cell()
    set_cell_outputs(cell, outputs)
    notebook = new_notebook(cells=[cell])
    nbformat.validate(notebook)
    assert nbformat.reads(nbformat.writes(notebook).encode().decode(), 4) == notebook


@pytest.mark.parametrize(
    "expression", ["table", "print(table)", "table.style.highlight_max()", "HTML(table.to_html())"]
)
def test_executed_table_is_complete(expression):
    cell = make_cell(f"{TABLE_SOURCE}\n{expression}")
    execute_cells(cell)
    [output] = cell.outputs
    assert output.output_type == "stream" and "<" not in output.text
    assert set(output.text.split()) >= TABLE_VALUES


def test_executed_output_with_lone_surrogate_can_be_saved():
    source = (
        "print('\\ud800')\ndisplay({'text/html': '\\ud800'}, raw=True)\nraise OSError('\\ud800')"
    )
    cell = make_cell(source)
    notebook = execute_cells(cell)
    assert [output.get("text") or output.evalue[:10] for output in cell.outputs] == [
        "?\n",
        "?\n",
        "OSError: ?",
    ]
    assert nbformat.writes(notebook).encode()


def test_saved_table_keeps_columns_missing_from_plain_text():
    table = pd.DataFrame([range(6)], columns=list("abcdef"))
    data = {"text/html": table.to_html(index=False), "text/plain": table.to_string(max_cols=2)}
    [output] = convert_saved_outputs(read_saved_outputs([{"data": data}]))
    assert output.content == "a  b  c  d  e  f\n0  1  2  3  4  5"


def test_saved_styled_table_is_aligned_text():
    index = pd.MultiIndex.from_tuples([("knn", 3), ("knn", 15)])
    styler = pd.DataFrame({"accuracy": [0.5, 0.75]}, index).style.format("{:.0%}")
    data = {"text/html": styler.to_html().splitlines(keepends=True), "text/plain": repr(styler)}
    [output] = convert_saved_outputs(read_saved_outputs([{"data": data}]))
    assert output.content.splitlines() == [
        "         accuracy",
        "knn   3       50%",
        "     15       75%",
    ]


def test_convert_html_to_text_drops_scripts_and_styles():
    html = "<style>td {}</style><p onclick=x()>A &amp; B<script>y()</script></p><table><td>1<td>2"
    assert convert_html_to_text(html) == "A & B\n1  2"


def test_convert_html_to_text_limits_cell_spans():
    html = f"<table><tr><td>1<td rowspan={10**9} colspan={10**9}>2"
    assert convert_html_to_text(html) == "1" + TRUNCATION_MARKER


def test_convert_mime_bundle_omits_estimator_diagram():
    from sklearn.svm import SVC

    content = convert_mime_bundle(SVC(C=3)._repr_mimebundle_()).content
    assert content.startswith("SVC(C=3)") and len(content) < 400


def test_printed_omission_text_adds_no_note():
    notebook = execute_cells(make_cell("print('[Left out: nothing]')"))
    assert notebook.metadata.fnlab["notes"] == []


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(SAVED_OUTPUTS, max_size=4))
def test_malformed_saved_outputs_give_valid_notebook(outputs):
    assert_outputs_can_be_saved(convert_saved_outputs(read_saved_outputs(outputs)))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(REPORTED_OUTPUTS, max_size=4))
def test_malformed_reported_outputs_give_valid_notebook(outputs):
    assert_outputs_can_be_saved(parse_reported_outputs(json.loads(json.dumps(outputs))))
