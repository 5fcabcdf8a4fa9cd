import subprocess
import sys
import warnings

import numpy as np
import pytest
from scipy import sparse

import fnlab
from fnlab import checks
from fnlab.checks import CheckFailed, NotAttempted


def run_check(answer, without=""):
    """Check an answer that should double its argument, as a notebook's cell would."""
    cell = """
@checks.exercise("double", without)
def check(double):
    checks.expect(double(np.array([1.0, 3.0])), [2, 6], "on (1, 3)", {"That squares.": [1, 9]},
                  hint="Multiply by two.")
"""
    exec(cell, {"checks": checks, "np": np, "double": answer, "without": without})


def raise_stub_error(x):
    raise NotImplementedError()


def raise_index_error(x):
    return x[5]


def double_in_place(x):
    x *= 2
    return x


def test_exercise_prints_correct(capsys):
    run_check(lambda x: [2 * value for value in x])
    assert capsys.readouterr().out.startswith("Correct: double")


@pytest.mark.parametrize("answer", [raise_stub_error, None])
def test_exercise_reports_stub_as_not_attempted(answer):
    with pytest.raises(NotAttempted, match="^Not attempted"):
        run_check(answer)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda x: x**2, r"gives \[1., 9.\], but should give \[2, 6\].\nHint: That squares"),
        (lambda x: x + 1, "Worth checking: Multiply by two"),
        (lambda x: x * np.nan, "nan"),
        (lambda x: np.zeros(50), r"shape \(50,\)"),
        (lambda x: [2 * x], "Multiply"),
        (lambda x: "26", "'26'"),
        (lambda x: [[2], [6, 0]], "Multiply"),
        (lambda x: None, "`return` missing"),
        (lambda x: sys.exit(), "SystemExit"),
        (raise_index_error, r"IndexError.*\nIt happened at line \d+: return x\[5\]"),
        (double_in_place, "changes its arguments"),
    ],
)
def test_exercise_gives_hint_for_wrong_answer(answer, message, capsys):
    with pytest.raises(CheckFailed, match=message) as failure:
        run_check(answer)
    assert not isinstance(failure.value, NotAttempted)
    assert failure.value._render_traceback_() == str(failure.value).splitlines()
    assert "Correct" not in capsys.readouterr().out


@pytest.mark.parametrize(
    "answer",
    [lambda x: sparse.csr_array(x) + 1, lambda x: memoryview(np.eye(2))[0]],
    ids=["SciPy", "C function"],
)
def test_exercise_reports_library_not_implemented_error_as_failure(answer):
    with pytest.raises(CheckFailed, match="^Not yet: double raised NotImplementedError"):
        run_check(answer)


def test_exercise_reports_stub_in_helper_as_not_attempted():
    with pytest.raises(NotAttempted):
        run_check(lambda x: 2 * raise_stub_error(x))


@pytest.mark.parametrize(
    "body, expected_prefix",
    [
        ("pass", "Not checked"),
        ("result = f()", "Not checked"),
        ("assert f() == 1", "Correct"),
        ("np.testing.assert_equal(f(), 1)", "Correct"),
        ("checks.numbers(f(), ())", "Correct"),
    ],
)
def test_exercise_prints_correct_only_after_assertion(capsys, body, expected_prefix):
    cell = f"@checks.exercise('f')\ndef check(f):\n    {body}"
    exec(cell, {"checks": checks, "np": np, "f": lambda: 1})
    assert capsys.readouterr().out.startswith(expected_prefix)


def test_exercise_interrupt_hides_test_source(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    cell = """from fnlab import checks
def f(): raise KeyboardInterrupt
checks.exercise("f")(lambda f: checks.expect(f(), 1, "", hint="A spoiler."))"""
    command = [sys.executable, "-m", "IPython", "-c", cell]
    output = subprocess.run(command, capture_output=True, encoding="utf-8").stdout
    assert output.endswith("KeyboardInterrupt: the check of f did not finish.\n")
    assert "spoiler" not in output


def test_exercise_detects_forbidden_module_through_alias():
    def call_fnlab(x, alias=fnlab.laplacian):
        return alias([[0, 2], [2, 0]])[0, 0] * x

    run_check(call_fnlab)
    with pytest.raises(CheckFailed, match="uses fnlab"):
        run_check(call_fnlab, without="fnlab")
    assert sys.getprofile() is None


FIRST_IMPORT_SCRIPT = """
import sys
from fnlab import checks

print(*sorted(name for name in sys.modules if name.startswith(("fnlab", "scipy", "sklearn"))))

def import_only():
    from fnlab import graphs
    return 1

def call_fnlab():
    from fnlab import fourier, graphs
    return graphs.path(2)

for name in ("import_only", "call_fnlab"):
    try:
        checks.exercise(name, without="fnlab")(lambda answer: checks.require(answer(), "is 0"))
    except checks.CheckFailed as failure:
        print(str(failure).splitlines()[0])
"""


def test_exercise_ignores_first_import_of_forbidden_module():
    assert subprocess.check_output(
        [sys.executable, "-c", FIRST_IMPORT_SCRIPT], text=True
    ).splitlines() == [
        "fnlab fnlab._numerics fnlab._numerics.plain_data fnlab.checks",
        "Correct: import_only passes these checks.",
        "Not yet: call_fnlab uses fnlab.",
    ]


def test_peak_megabytes_excludes_first_import(tmp_path, monkeypatch):
    (tmp_path / "large_module.py").write_text("table = bytes(50_000_000)")
    monkeypatch.syspath_prepend(tmp_path)
    cell = """
def allocate():
    import large_module
    return len(bytes(3_000_000))

checks.exercise("allocate")(lambda allocate: peaks.append(checks.peak_megabytes(allocate)))
"""
    peaks = []
    exec(cell, {"checks": checks, "peaks": peaks})
    del sys.modules["large_module"]
    assert peaks == [pytest.approx(3, abs=0.1)]


def test_exercise_redirects_warnings_to_stdout(capsys, monkeypatch):
    monkeypatch.setattr(warnings, "showwarning", lambda text, *_: print(text, file=sys.stderr))
    run_check(lambda x: warnings.warn("harmless", stacklevel=1) or 2 * x)
    captured = capsys.readouterr()
    assert captured.err == "" and "harmless" in captured.out


def test_expect_reports_first_mismatch_of_large_array():
    with pytest.raises(CheckFailed, match=r"at index \[3, 4\] gives 1., but should give 0."):
        checks.expect(np.outer(np.arange(9) == 3, np.arange(9) == 4) * 1.0, np.zeros((9, 9)), "")


def test_expect_accepts_sparse_result():
    checks.expect(sparse.eye_array(2), np.eye(2), "")


def test_expect_compares_dicts_by_key():
    checks.expect({"a": 1, "b": np.True_}, {"a": 1.0, "b": True}, "")
    with pytest.raises(CheckFailed, match="for 'b' gives 3"):
        checks.expect({"a": 1, "b": 3}, {"a": 1, "b": 2}, "")
    with pytest.raises(CheckFailed, match="keys 'a', 'b'"):
        checks.expect((1, 2), {"a": 1, "b": 2}, "")


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (np.zeros(2), "2 values"),
        (([1, 2], [1]), r"shape \(1,\)"),
        (([1, 2], ["a", "b"]), "other than"),
        (([1, 2], [1, np.nan]), "NaN"),
    ],
)
def test_unpack_rejects_malformed_result(result, message):
    with pytest.raises(CheckFailed, match=message):
        checks.unpack(result, (2,), (2,))
