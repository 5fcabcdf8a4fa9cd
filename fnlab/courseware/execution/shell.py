"""An IPython shell without a front end. It runs a cell and returns size-limited outputs."""

import io
import re
import subprocess
import traceback
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

import pandas as pd
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.pylabtools import print_figure
from traitlets.config import Config

from fnlab.checks import is_stub_error
from fnlab.courseware.execution.display_data import (
    MAX_OUTPUT_COUNT,
    MAX_TEXT_LENGTH,
    convert_mime_bundle,
)
from fnlab.courseware.execution.protocol import ErrorCategory, Output, OutputKind

INSTALLERS = ("pip", "uv", "conda", "mamba", "micromamba")
INSTALL_SKIPPED_MESSAGE = "[nothing is installed]"
# Outside a kernel, pandas would drop the columns that do not fit in an 80-column terminal.
PANDAS_OPTIONS = {"display.max_columns": 100, "display.max_rows": 200, "display.max_colwidth": 1000}


class BoundedTextStream(io.TextIOBase):
    """A text stream that discards what is written once it exceeds MAX_TEXT_LENGTH."""

    text = ""

    def write(self, text: str) -> int:
        if len(self.text) <= MAX_TEXT_LENGTH:
            self.text += text[: MAX_TEXT_LENGTH + 1]
        return len(text)


class _CapturingDisplayPublisher(DisplayPublisher):
    def publish(self, data: Any, *args: Any, **kwargs: Any) -> None:
        Shell.instance().record_output(data)


class _CapturingDisplayHook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        Shell.instance().record_output(format_dict)


class Shell(InteractiveShell):
    """Renders every figure as an inline PNG, and ignores package installation commands."""

    _display_outputs: list[Output] = []

    @classmethod
    def create_instance(cls) -> "Shell":
        """Create and return the process's singleton shell."""
        shell = cls.instance(
            config=Config({"HistoryManager": {"enabled": False}}),
            displayhook_class=_CapturingDisplayHook,
            display_pub_class=_CapturingDisplayPublisher,
            cache_size=0,
        )
        assert shell.display_formatter
        shell.display_formatter.ipython_display_formatter.for_type_by_name(
            "matplotlib.figure", "Figure", shell._record_figure
        )
        for name in INSTALLERS:
            shell.register_magic_function(lambda _: print(INSTALL_SKIPPED_MESSAGE), "line", name)
        for name, value in PANDAS_OPTIONS.items():
            pd.set_option(name, value)
        return shell

    def execute_cell(self, source: str) -> list[Output]:
        """Run one cell. A MemoryError propagates, so that the process is replaced."""
        self._display_outputs = []
        stream = BoundedTextStream()
        # IPython strips leading blank lines, which would shift the line numbers.
        padded_source = re.sub(
            r"\A\s*\n(?=[^%\s])", lambda match: "#\n" * match[0].count("\n"), source
        )
        with redirect_stdout(stream), redirect_stderr(stream):
            result = self.run_cell(padded_source, store_history=False)
        error = result.error_before_exec or result.error_in_exec
        if isinstance(error, MemoryError):
            raise error
        outputs = []
        if stream.text.strip():
            outputs.append(Output(OutputKind.TEXT, stream.text))
        outputs += self._display_outputs
        if error:
            outputs.append(self._convert_error(error, source))
        return outputs

    def record_output(self, mime_bundle: dict[str, Any]) -> None:
        """Record a display. One more than MAX_OUTPUT_COUNT is kept, to signal the overflow."""
        if len(self._display_outputs) <= MAX_OUTPUT_COUNT:
            self._display_outputs.append(convert_mime_bundle(mime_bundle))

    def system(self, command: str) -> None:
        """Run `!command` with pipes, since the sandbox has no pseudo-terminals."""
        if re.search(rf"\b({'|'.join(INSTALLERS)})[\d.]* +(un)?install\b", command):
            print(INSTALL_SKIPPED_MESSAGE)
            return
        process = subprocess.run(self.var_expand(command, 1), shell=True, capture_output=True)
        print((process.stdout + process.stderr).decode(errors="replace"), end="")

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        return super().enable_matplotlib("inline")

    def enable_gui(self, gui: str | None = None) -> None:
        """Do nothing: inline figures need no event loop."""

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        """Do nothing: `execute_cell` reports the error."""

    showsyntaxerror = showindentationerror = showtraceback

    def _record_figure(self, figure: Any) -> None:
        png = print_figure(figure, "png")
        self.record_output({"image/png": png, "text/plain": "[an empty figure]"})

    def _convert_error(self, error: BaseException, source: str) -> Output:
        name = type(error).__name__
        category = ErrorCategory.from_error_name(name)
        if is_stub_error(error, self.user_ns):
            category = ErrorCategory.STUB
        return Output(OutputKind.ERROR, _format_cell_error(error, source), name, category)


def _format_cell_error(error: BaseException, source: str) -> str:
    """Return the error's type and message, and the line of `source` that raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    cell_frames = [frame for frame in frames if "<ipython-" in frame.filename]
    message: object = error
    line_number = None
    for frame in cell_frames:
        if frame.filename == cell_frames[0].filename:
            line_number = frame.lineno
    if isinstance(error, SyntaxError) and not cell_frames:
        message = error.msg
        line_number = error.lineno
    report = f"{type(error).__name__}: {message}"[: MAX_TEXT_LENGTH // 2].removesuffix(": ")
    lines = source.split("\n")
    if line_number and line_number <= len(lines):
        report += f"\nIt happened at line {line_number}: {lines[line_number - 1].strip()}"
    return report
