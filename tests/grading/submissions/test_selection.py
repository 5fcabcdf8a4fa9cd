from dataclasses import replace
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fnlab.grading.lms.submitter import Layout, Submitter
from fnlab.grading.status import SubmissionStatus
from fnlab.grading.submissions.attempt import Attempt, Choice, Origin
from fnlab.grading.submissions.selection import select_candidates

CHOICE_TIME = datetime(2027, 1, 8)


def make_attempt(content, sequence=None, layout=Layout.CANVAS, **fields):
    """The first letter of `content` stands for the answers. "!" is unreadable, "-" is blank."""
    is_valid = content != "!"
    defaults = {
        "origin": Origin.LMS,
        "submitter": Submitter(layout, "a", "a"),
        "upload_hash": content,
        "content_hash": content if is_valid else "",
        "error_status": None if is_valid else SubmissionStatus.UNREADABLE,
        "has_answers": content not in ("!", "-"),
        "sequence": sequence,
    }
    return Attempt(**defaults | fields)


def make_exchange_attempt(content, hours_after_choice):
    time = CHOICE_TIME + timedelta(hours=hours_after_choice)
    return make_attempt(
        content, hours_after_choice, Layout.NBGRADER, origin=Origin.EXCHANGE, submitted_at=time
    )


def select_contents(attempts, chosen_index=None, known_count=None):
    attempts = [replace(attempt, id=index) for index, attempt in enumerate(attempts)]
    choice = None
    if chosen_index is not None:
        last_id = (known_count or chosen_index + 1) - 1
        choice = Choice(attempt_id=chosen_index, last_attempt_id=last_id, chosen_at=CHOICE_TIME)
    candidates = select_candidates(attempts, choice, lambda attempt: attempt.content_hash[0])
    return sorted(attempt.upload_hash for attempt in candidates)


@pytest.mark.parametrize(
    "attempts, expected",
    [
        pytest.param([], [], id="none"),
        pytest.param([("B", 2), ("A", 1)], ["B"], id="greatest sequence"),
        pytest.param([("A", 1), ("B", 2), ("A", 3)], ["A"], id="reverted"),
        pytest.param([("A",), ("B",)], ["A", "B"], id="unordered"),
        pytest.param([("A", 1), ("B", 1)], ["A", "B"], id="equal sequence"),
        pytest.param([("A", 1), ("B", 2, Layout.MOODLE)], ["A", "B"], id="two systems"),
        pytest.param([("A", 1), ("B", 2, Layout.CANVAS_ANONYMOUS)], ["B"], id="anonymous"),
        pytest.param([("A saved again",), ("A",)], ["A"], id="equal answers"),
        pytest.param([("!", 1), ("A", 2)], ["A"], id="earlier invalid"),
        pytest.param([("A", 1), ("B", 2), ("!", 3)], ["!", "B"], id="later invalid"),
        pytest.param([("A", 1), ("-", 2)], ["-", "A"], id="later blank"),
        pytest.param([("!", 1), ("!",)], ["!"], id="only invalid"),
    ],
)
def test_select_candidates_without_choice(attempts, expected):
    assert select_contents([make_attempt(*fields) for fields in attempts]) == expected


@pytest.mark.parametrize(
    "new_attempt, expected",
    [
        pytest.param(make_attempt("C", 1), ["F"], id="earlier than a rejected attempt"),
        pytest.param(make_attempt("A", None, Layout.FILES), ["F"], id="copy of a rejected attempt"),
        pytest.param(make_attempt("C", 9), ["C", "F"], id="later than a rejected attempt"),
        pytest.param(make_exchange_attempt("C", -1), ["C", "F"], id="submitted before the choice"),
        pytest.param(make_exchange_attempt("C", 1), ["C"], id="submitted after the choice"),
        pytest.param(make_exchange_attempt("A", 1), ["A"], id="resubmitted after the choice"),
    ],
)
def test_select_candidates_after_single_file(new_attempt, expected):
    attempts = [make_attempt("A", 5), make_attempt("F", origin=Origin.FILE), new_attempt]
    assert select_contents(attempts, chosen_index=1) == expected


@pytest.mark.parametrize("sequence, expected", [(3, ["A"]), (6, ["C"])])
def test_select_candidates_after_choice_of_older_attempt(sequence, expected):
    attempts = [make_attempt("A", 1), make_attempt("B", 5), make_attempt("C", sequence)]
    assert select_contents(attempts, chosen_index=0, known_count=2) == expected


ATTEMPTS = st.builds(
    make_attempt,
    st.sampled_from(["A", "A saved again", "B", "C", "!", "-"]),
    st.sampled_from([None, 1, 2, 3]),
    st.sampled_from([Layout.CANVAS, Layout.MOODLE]),
)


@settings(max_examples=300)
@given(st.data(), st.lists(ATTEMPTS, min_size=1, max_size=5))
def test_select_candidates_ignores_import_order(data, attempts):
    assert select_contents(data.draw(st.permutations(attempts))) == select_contents(attempts)


@settings(max_examples=300)
@given(st.lists(ATTEMPTS, max_size=5), st.integers(0, 5))
def test_select_candidates_never_drops_single_file_silently(attempts, index):
    index = min(index, len(attempts))
    attempts = [*attempts[:index], make_attempt("F", origin=Origin.FILE), *attempts[index:]]
    assert "F" in select_contents(attempts, chosen_index=index)
