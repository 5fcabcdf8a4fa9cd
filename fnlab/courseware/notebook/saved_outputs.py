"""Reading the outputs that a student saved in a notebook, which may be malformed."""

from typing import Any


def read_saved_outputs(outputs: list[Any]) -> list[dict[str, Any]]:
    """Return each output as {"data": MIME bundle} or {"ename": name, "evalue": message}.

    Every leaf is a string that can be saved as UTF-8. A stream becomes a text/plain bundle.
    """
    saved_outputs: list[dict[str, Any]] = []
    for output in outputs:
        match output:
            case {"data": dict(mime_bundle)}:
                data = {join_text(key): join_text(value) for key, value in mime_bundle.items()}
                saved_outputs.append({"data": data})
            case {"text": text}:
                saved_outputs.append({"data": {"text/plain": join_text(text) or "\n"}})
            case {"ename": name, "evalue": message}:
                saved_outputs.append({"ename": join_text(name), "evalue": join_text(message)})
    return saved_outputs


def join_text(value: object) -> str:
    """Return the text of an nbformat multiline string, with lone surrogates replaced by "?".

    Anything but a string or a list of strings is ignored.
    """
    lines = value if isinstance(value, list) else [value]
    text = "".join(line for line in lines if isinstance(line, str))
    return text.encode(errors="replace").decode()
