"""Showing the `fnlab` loggers' messages in a terminal, a dialog or another program's log."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class _CallbackHandler(logging.Handler):
    """Handles only its own thread's records, since a server runs commands in threads."""

    def __init__(self, callback: Callable[[str], None]) -> None:
        super().__init__()
        self._callback = callback
        self._thread_id = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread_id:
            self._callback(self.format(record))


@contextmanager
def forward_logs(callback: Callable[[str], None]) -> Iterator[None]:
    """Pass this thread's messages at level INFO and above to `callback`."""
    logger = logging.getLogger("fnlab")
    handler = _CallbackHandler(callback)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
