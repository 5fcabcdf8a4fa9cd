"""Each exercise's check, run directly on correct and wrong answers. No data set is loaded, so no
score can depend on whether a student had the real data."""

import contextlib
import pickle

import pytest

from fnlab import checks
from tests.assignments.exercises import EXERCISES

pytestmark = [
    pytest.mark.parametrize("exercise", EXERCISES, ids=str),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),  # from the students' arithmetic
]


def make_namespace(exercise, answer):
    namespace = {}
    exec(f"{exercise.given}\n{answer}", namespace)
    return namespace


def get_failure_message(test, namespace):
    """Run `test`, and return its failure message, or None if it passes."""
    try:
        exec(test, namespace)
    except checks.CheckFailed as failure:
        return str(failure)


def test_check_passes_both_solutions(exercise):
    for answer in (exercise.answer, exercise.other_right_answer):
        assert get_failure_message(exercise.test, make_namespace(exercise, answer)) is None


def test_visible_check_fails_wrong_answers_with_expected_hint(exercise):
    assert len(exercise.wrong_answers) >= 2
    for answer, hint in exercise.wrong_answers:
        message = (
            get_failure_message(exercise.visible_test, make_namespace(exercise, answer))
            or "Correct"
        )
        assert message.startswith("Not yet") and hint in message, answer


def test_check_hints_are_covered_by_wrong_answers(exercise, monkeypatch):
    messages = [
        get_failure_message(exercise.test, make_namespace(exercise, answer)) or ""
        for answer, _ in exercise.wrong_answers
    ]
    hints = []

    def record_hints(result, expected, case, mistakes=(), **_):
        hints.extend(mistakes)

    monkeypatch.setattr(checks, "expect", record_hints)
    assert get_failure_message(exercise.test, make_namespace(exercise, exercise.answer)) is None
    assert [hint for hint in hints if not any(hint in message for message in messages)] == []


def test_hidden_check_fails_hard_coded_visible_results(exercise):
    namespace = make_namespace(exercise, exercise.answer)
    solution = namespace[exercise.name]
    recorded_results = {}

    def make_key(arguments):
        return pickle.dumps([a.__code__.co_code if callable(a) else a for a in arguments])

    def record_result(*arguments):
        return recorded_results.setdefault(make_key(arguments), solution(*arguments))

    def replay_result(*arguments):
        with contextlib.suppress(KeyError):
            return recorded_results[make_key(arguments)]
        return next(iter(recorded_results.values()))

    assert (
        get_failure_message(exercise.visible_test, namespace | {exercise.name: record_result})
        is None
    )
    assert (
        get_failure_message(exercise.visible_test, namespace | {exercise.name: replay_result})
        is None
    )
    assert (
        get_failure_message(exercise.test, namespace | {exercise.name: replay_result}) is not None
    )
