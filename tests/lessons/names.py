"""Which global names a notebook's cells share."""

import dis
from collections import Counter
from inspect import iscode

RUN_AT_ONCE = {"<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"}


def overwritten(sources):
    """Return the names that several cells set, and that a function or another cell relies on."""
    setters, relied_on = Counter(), set()
    for source in sources:
        own = set()
        for step, deferred in _steps(compile(source, "<cell>", "exec")):
            if step.opname in ("STORE_NAME", "STORE_GLOBAL"):
                own.add(step.argval)
            elif step.opname in ("LOAD_NAME", "LOAD_GLOBAL") and (
                deferred or step.argval not in own
            ):
                relied_on.add(step.argval)
        setters.update(own)
    return {name for name in relied_on if setters[name] > 1}


def _steps(code, deferred=False):
    """Yield each instruction, and whether it is in a function, which may be called much later."""
    for step in dis.get_instructions(code):
        yield step, deferred
        if iscode(step.argval):
            yield from _steps(step.argval, deferred or step.argval.co_name not in RUN_AT_ONCE)
