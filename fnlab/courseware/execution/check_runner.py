"""Running a test cell in the test process, against the namespace of the student process."""

import builtins
import pickle
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import Any

import cloudpickle

from fnlab import checks
from fnlab._numerics.plain_data import convert_to_plain_data
from fnlab.courseware.execution.display_data import MAX_TEXT_LENGTH
from fnlab.courseware.execution.ipc import Channel, Message
from fnlab.courseware.execution.protocol import (
    CheckResult,
    CheckStatus,
    ErrorCategory,
    MessageType,
)
from fnlab.courseware.execution.serialization import decode_value, encode_value
from fnlab.courseware.execution.shell import BoundedTextStream

_EXCEPTION_TYPES: dict[str, type[Exception]] = {
    name: value
    for name, value in (vars(builtins) | vars(checks)).items()
    if isinstance(value, type) and issubclass(value, Exception)
}


def run_test(source: str, namespace: dict[str, Any], channel: Channel) -> CheckResult:
    """Run `source` in the test process. If it passes, add its definitions to `namespace`."""
    test_namespace = _TestNamespace(namespace, channel)
    stream = BoundedTextStream()
    try:
        with redirect_stdout(stream), redirect_stderr(stream):
            exec(source, test_namespace)
    except Exception as error:
        return _convert_failure(error)
    namespace.update(test_namespace)
    return CheckResult(CheckStatus.PASSED)


def handle_test_request(request: Message, namespace: dict[str, Any]) -> Message:
    """Reply to a GET_VARIABLE or CALL_FUNCTION request, in the student process."""
    if request["name"] not in namespace:
        return {"type": MessageType.UNDEFINED}
    value = namespace[request["name"]]
    stream = BoundedTextStream()
    try:
        with redirect_stdout(stream), redirect_stderr(stream):
            if request["type"] == MessageType.CALL_FUNCTION:
                action = pickle.loads(b64decode(request["action"]))
                value = action(value)
            elif callable(value):
                return {"type": MessageType.FUNCTION}
            return {"type": MessageType.VALUE, "value": encode_value(convert_to_plain_data(value))}
    except MemoryError:
        raise
    except BaseException as error:
        if isinstance(error.__context__, MemoryError):
            raise error.__context__ from None
        return {
            "type": MessageType.EXCEPTION,
            "error_name": type(error).__name__,
            "message": str(error)[:MAX_TEXT_LENGTH],
            "error_category": _classify_error(error),
        }


class _RemoteCause(Exception):
    """The `__cause__` of an exception that was received from the student process."""

    def __init__(self, category: ErrorCategory) -> None:
        super().__init__(category)
        self.category = category


class _TestNamespace(dict[str, Any]):
    """The test process's globals. A missing name is looked up in the student process."""

    def __init__(self, namespace: dict[str, Any], channel: Channel) -> None:
        super().__init__(namespace)
        self._channel = channel

    def __missing__(self, name: str) -> Any:
        if hasattr(builtins, name):
            raise KeyError(name)
        reply = self._channel.exchange_message({"type": MessageType.GET_VARIABLE, "name": name})
        if reply["type"] == MessageType.UNDEFINED:
            raise KeyError(name)
        if reply["type"] == MessageType.FUNCTION:
            return _FunctionProxy(name, self._channel)
        return _decode_reply(reply)

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self[name]
        except KeyError:
            return default


class _FunctionProxy(checks.RemoteFunction):
    def __init__(self, name: str, channel: Channel) -> None:
        self._name = name
        self._channel = channel

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.apply_action(lambda function: function(*args, **kwargs))

    def apply_action(self, action: Callable[[Any], Any]) -> Any:
        request = {
            "type": MessageType.CALL_FUNCTION,
            "name": self._name,
            "action": b64encode(cloudpickle.dumps(action)).decode(),
        }
        return _decode_reply(self._channel.exchange_message(request))


def _decode_reply(reply: Message) -> Any:
    """Return the value in `reply`, or raise its exception.

    The exception never has a `hint`: hints on hidden tests are shown to the student.
    """
    if reply["type"] != MessageType.EXCEPTION:
        return decode_value(reply["value"])
    message = str(reply["message"])
    error: Exception = RuntimeError(message)
    with suppress(KeyError, TypeError):  # an unknown class, or one that needs more arguments
        error = _EXCEPTION_TYPES[reply["error_name"]](message)
    raise error from _RemoteCause(ErrorCategory(reply["error_category"]))


def _classify_error(error: BaseException) -> ErrorCategory:
    """Return the category of `error`, or of the exception that a CheckFailed wraps."""
    if isinstance(error.__cause__, _RemoteCause):
        return error.__cause__.category
    if isinstance(error, checks.CheckFailed) and error.__context__:
        return _classify_error(error.__context__)
    return ErrorCategory.from_error_name(type(error).__name__)


def _convert_failure(error: Exception) -> CheckResult:
    status = CheckStatus.FAILED
    if isinstance(error, checks.NotAttempted):
        status = CheckStatus.NOT_ATTEMPTED
    message = f"{type(error).__name__}: {error}"
    hint = ""
    if isinstance(error, checks.CheckFailed):
        message = str(error)
        hint = error.hint
    return CheckResult(status, message[:MAX_TEXT_LENGTH], hint, _classify_error(error))
