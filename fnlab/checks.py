"""Exercise checks, which report "Not attempted", "Correct", or the probable mistake.

A test cell defines one function. The decorator calls it at once with the student's answer::

    @checks.exercise("degrees")
    def check(degrees):
        checks.expect(degrees([[0, 2], [2, 0]]), [2, 2], "on one edge of weight 2",
                      mistakes={"Add up the weights instead of counting edges.": [1, 1]})
"""

import copy
import dis
import inspect
import sys
import traceback
import tracemalloc
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import redirect_stderr
from fractions import Fraction
from functools import partial
from types import CodeType, FrameType
from typing import Any

import numpy as np

from fnlab._numerics.plain_data import convert_to_plain_data

_NUMERIC_DTYPE_KINDS = "biufc"
# Under the autograder, print() and display() call into this package. That is not a use of fnlab.
_AUTOGRADER_MODULE_PREFIX = "fnlab.courseware."

_assertion_count = 0  # calls of `expect` and `require` in this process


class CheckFailed(AssertionError):
    """An answer is wrong. Jupyter shows the message without a traceback, which hides the test."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint  # the part of the message that reveals no test case

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


class NotAttempted(CheckFailed):
    """An answer is undefined, or is still the stub."""


class RemoteFunction(ABC):
    """A proxy for an answer in another process, as under the autograder."""

    @abstractmethod
    def apply_action(self, action: Callable[[Any], Any]) -> Any:
        """Return `action(answer)`, evaluated in the answer's process."""


def exercise(name: str, without: str = "") -> Callable[[Callable[[Any], None]], None]:
    """Run the decorated test on the notebook's function `name`.

    An answer fails if it calls anything in the package or module `without`, such as "fnlab".
    """

    def run_test(test: Callable[[Any], None]) -> None:
        function = test.__globals__.get(name)
        if not callable(function):
            raise NotAttempted(
                f"Not attempted: no function {name} yet. Run the cell above, without an error."
            )
        initial_assertion_count = _assertion_count
        try:
            with redirect_stderr(sys.stdout):  # nbgrader counts output on stderr as a failure
                test(_Answer(function, without))
        except NotAttempted:
            raise NotAttempted(f"Not attempted: {name} still raises NotImplementedError.") from None
        except CheckFailed as failure:
            raise CheckFailed(f"Not yet: {name} {failure}", failure.hint) from None
        except (KeyboardInterrupt, MemoryError) as error:
            message = f"{type(error).__name__}: the check of {name} did not finish."
            vars(error)["_render_traceback_"] = message.splitlines  # as in CheckFailed
            raise
        except Exception as error:  # its traceback would show the test's source
            raise CheckFailed(
                f"Not yet: {name} returns something that the check cannot use "
                f"({type(error).__name__}: {error}).\n"
                "Worth checking: the type and the shape that the docstring asks for."
            ) from None
        if _assertion_count > initial_assertion_count or _has_assertion(test.__code__):
            print(f"Correct: {name} passes these checks.")
        else:
            print(f"Not checked: {name} has no visible cases. Hidden cases decide its score.")

    return run_test


def expect(
    result: Any,
    expected: Any,
    case: str,
    mistakes: Mapping[str, Any] | None = None,
    hint: str = "",
    tolerance: float = 1e-7,
) -> None:
    """Fail unless `result` equals `expected`: a number, an array, or a dict of those.

    `case` describes the input, as in "on a triangle". `mistakes` maps a hint to the result of one
    known mistake; `hint` is for any other wrong result.
    """
    _count_assertion()
    if _is_close(result, expected, tolerance):
        return
    problem = f"{case} {_describe_difference(result, expected, tolerance)}"
    for mistake_hint, mistaken_result in (mistakes or {}).items():
        if _is_close(result, mistaken_result, tolerance):
            raise _make_failure(problem, mistake_hint)
    raise _make_failure(problem, hint, label="Worth checking")


def require(condition: Any, problem: str, hint: str = "") -> None:
    """Fail unless `condition` is true. `problem` is a predicate, as in "returns a list"."""
    _count_assertion()
    if not condition:
        raise _make_failure(problem, hint)


def numbers(result: Any, shape: tuple[int, ...]) -> np.ndarray:
    """Return `result` as an array. Fail unless it is numeric, is finite and has `shape`."""
    array = _convert_to_array(result)
    is_numeric = array.dtype.kind in _NUMERIC_DTYPE_KINDS
    require(is_numeric, "returns something other than an array of numbers")
    require(array.shape == shape, f"returns shape {array.shape}, but should return {shape}")
    require(np.isfinite(array).all(), "returns NaN or infinity")
    return np.real_if_close(array)


def unpack(result: Any, *shapes: tuple[int, ...]) -> list[np.ndarray]:
    """Return the items of `result` as arrays. Fail unless there is one for each of `shapes`."""
    has_expected_length = isinstance(result, tuple | list) and len(result) == len(shapes)
    require(has_expected_length, f"should return {len(shapes)} values", "Separate them by commas.")
    return [numbers(item, shape) for item, shape in zip(result, shapes, strict=True)]


def peak_megabytes(answer: "_Answer", *arguments: Any) -> float:
    """Return the peak memory of `answer(*arguments)`, including the copies of `arguments`."""
    return answer.invoke_with(_measure_peak_megabytes, arguments)


def is_stub_error(error: BaseException, namespace: Mapping[str, Any] | None) -> bool:
    """Return True if `error` comes from a `raise NotImplementedError` in the notebook's code.

    That code has the globals `namespace`, or is in `__main__`. Libraries raise this error too.
    """
    entry = error.__traceback__
    if not isinstance(error, NotImplementedError) or entry is None:
        return False
    while entry.tb_next:
        entry = entry.tb_next
    frame = entry.tb_frame
    if frame.f_globals is not namespace and frame.f_globals.get("__name__") != "__main__":
        return False
    # An error from a C function has no frame of its own, and is located at the call.
    return dis.opname[frame.f_code.co_code[entry.tb_lasti]] == "RAISE_VARARGS"


class _Answer:
    """The wrapper of the student's function that a test receives."""

    def __init__(self, function: Any, forbidden_module: str) -> None:
        self._function = function
        self._forbidden_module = forbidden_module

    def __call__(self, *arguments: Any) -> Any:
        return self.invoke_with(_call_answer, arguments)

    def invoke_with(self, invoker: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        """Run `invoker` in the function's process, and return its result as plain data."""
        action = partial(invoker, arguments=arguments, forbidden_module=self._forbidden_module)
        if isinstance(self._function, RemoteFunction):
            return self._function.apply_action(action)
        return convert_to_plain_data(action(self._function))


class _ModuleCallDetector:
    """A profile function that detects calls into a module or package, except during imports."""

    def __init__(self, module_name: str) -> None:
        self.was_called = False
        self._prefix = f"{module_name}."
        self._import_frame: FrameType | None = None

    def __call__(self, frame: FrameType, event: str, argument: Any) -> None:
        if self._import_frame:
            if event == "return" and frame is self._import_frame:
                self._import_frame = None
        elif event == "call":
            module = f"{frame.f_globals.get('__name__')}."
            if module.startswith(("importlib.", "_frozen_importlib")):
                self._import_frame = frame
            if module.startswith(self._prefix) and not module.startswith(_AUTOGRADER_MODULE_PREFIX):
                self.was_called = True


def _count_assertion() -> None:
    global _assertion_count
    _assertion_count += 1


def _has_assertion(code: CodeType) -> bool:
    """Return True if `code` has an `assert`, a `raise`, or a call such as `assert_allclose`."""
    if any(instruction.opname == "RAISE_VARARGS" for instruction in dis.get_instructions(code)):
        return True
    if any(name.startswith("assert") for name in code.co_names):
        return True
    return any(_has_assertion(item) for item in code.co_consts if isinstance(item, CodeType))


def _make_failure(problem: str, hint: str, label: str = "Hint") -> CheckFailed:
    if hint:
        return CheckFailed(f"{problem}.\n{label}: {hint}", hint)
    return CheckFailed(f"{problem}.")


def _measure_peak_megabytes(
    function: Callable[..., Any], arguments: tuple[Any, ...], forbidden_module: str
) -> float:
    def measure_call() -> float:
        tracemalloc.start()
        try:
            _call_answer(function, arguments, forbidden_module)
            return tracemalloc.get_traced_memory()[1] / 1e6
        finally:
            tracemalloc.stop()

    module_count = len(sys.modules)
    megabytes = measure_call()
    if len(sys.modules) != module_count:  # exclude the memory of a first import
        return measure_call()
    return megabytes


def _call_answer(
    function: Callable[..., Any], arguments: tuple[Any, ...], forbidden_module: str
) -> Any:
    """Call `function` on copies of `arguments`. Raise CheckFailed on an error or a broken rule."""
    argument_copies = copy.deepcopy(arguments)
    detector = _ModuleCallDetector(forbidden_module)
    previous_profiler = sys.getprofile()
    try:
        if forbidden_module:
            sys.setprofile(detector.__call__)  # a bound method is faster to call than its instance
        result = function(*argument_copies)
    except (Exception, SystemExit) as error:
        if is_stub_error(error, getattr(inspect.unwrap(function), "__globals__", None)):
            raise NotAttempted("still raises NotImplementedError.") from None
        raise CheckFailed(_format_answer_error(error, function, arguments)) from None
    finally:
        sys.setprofile(previous_profiler)
    if detector.was_called:
        hint = f"Write this one without {forbidden_module}."
        raise _make_failure(f"uses {forbidden_module}", hint)
    if result is None:
        raise _make_failure("returns None", "Is the `return` missing?")
    for argument, argument_copy in zip(arguments, argument_copies, strict=True):
        if isinstance(argument, np.ndarray | list) and not _is_close(argument_copy, argument, 0):
            raise _make_failure("changes its arguments", "Work on a copy.")
    return result


def _format_answer_error(error: BaseException, function: Any, arguments: tuple[Any, ...]) -> str:
    lines = [f"raised {type(error).__name__}: {error}"]
    filename = getattr(getattr(function, "__code__", None), "co_filename", None)
    frames = traceback.extract_tb(error.__traceback__)
    answer_frames = [frame for frame in frames if frame.filename == filename]
    if answer_frames and answer_frames[-1].line:
        lines.append(f"It happened at line {answer_frames[-1].lineno}: {answer_frames[-1].line}")
    lines.append(f"The arguments were: {', '.join(map(_format_argument, arguments))}")
    return "\n".join(lines)


def _format_argument(argument: Any) -> str:
    if isinstance(argument, np.ndarray):
        return f"{argument.dtype} array {argument.shape}"
    return str(argument)


def _convert_to_array(value: Any) -> Any:
    if isinstance(value, Fraction):
        value = float(value)
    try:
        return np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    except ValueError:  # a ragged sequence
        return np.asarray(repr(value))


def _is_close(result: Any, expected: Any, tolerance: float) -> bool:
    if isinstance(expected, Mapping):
        return isinstance(result, Mapping) and all(
            key in result and _is_close(result[key], expected[key], tolerance) for key in expected
        )
    actual = _convert_to_array(result)
    expected = _convert_to_array(expected)
    if actual.shape != expected.shape:
        return False
    if actual.dtype.kind in _NUMERIC_DTYPE_KINDS and expected.dtype.kind in _NUMERIC_DTYPE_KINDS:
        return np.allclose(actual, expected, rtol=tolerance, atol=tolerance, equal_nan=True)
    return bool(np.all(actual == expected))


def _describe_difference(result: Any, expected: Any, tolerance: float) -> str:
    if isinstance(expected, Mapping):
        if not isinstance(result, Mapping) or not set(expected) <= set(result):
            return f"should return a dict with the keys {', '.join(map(repr, expected))}"
        key = next(key for key in expected if not _is_close(result[key], expected[key], tolerance))
        return f"for {key!r} {_describe_difference(result[key], expected[key], tolerance)}"
    actual = _convert_to_array(result)
    expected = _convert_to_array(expected)
    if actual.shape != expected.shape and max(actual.size, expected.size) > 8:
        return f"gives shape {actual.shape}, but the shape should be {expected.shape}"
    if actual.shape == expected.shape and actual.size > 16:  # report the first mismatch only
        index = next(
            index
            for index in np.ndindex(actual.shape)
            if not _is_close(actual[index], expected[index], tolerance)
        )
        difference = _describe_difference(actual[index], expected[index], tolerance)
        return f"at index {list(index)} {difference}"
    return f"gives {_format_array(actual)}, but should give {_format_array(expected)}"


def _format_array(array: Any) -> str:
    text = np.array2string(array, precision=7, separator=", ", suppress_small=True)
    return text if array.ndim < 2 else f"\n{text}\n"
