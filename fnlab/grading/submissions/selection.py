"""Selecting the attempt to grade: a pure function of the attempts and the instructor's choice.

Only the origins' own sequence numbers order attempts. The order of bulk imports has no effect.
"""

from collections.abc import Callable, Sequence

from fnlab.grading.submissions.attempt import Attempt, Choice, Origin


def select_candidates(
    attempts: Sequence[Attempt],
    choice: Choice | None,
    hash_answers: Callable[[Attempt], str],
) -> list[Attempt]:
    """Return the one attempt to grade, or several attempts if they conflict.

    Attempts conflict if their answers differ and their order is unknown, or if the latest would
    erase a grade because it is invalid or has no answers. `hash_answers` is called only for valid
    attempts whose files differ.
    """
    active = [attempt for attempt in attempts if not _is_rejected(attempt, attempts, choice)]
    best_quality = max(map(_get_quality, active), default=0)
    candidates = _find_latest(active, choice)
    if all(_get_quality(attempt) < best_quality for attempt in candidates):
        best = [attempt for attempt in active if _get_quality(attempt) == best_quality]
        candidates += _find_latest(best, choice)
    candidates.sort(key=lambda attempt: _get_preference(attempt, choice))
    if best_quality == 0:  # no attempt has a grade to lose
        return candidates[:1]

    candidates = _deduplicate(candidates, _get_file_key)
    if len(candidates) > 1:
        candidates = _deduplicate(
            candidates,
            lambda attempt: attempt.upload_hash if attempt.error_status else hash_answers(attempt),
        )
    return sorted(candidates, key=lambda attempt: attempt.id)


def _is_rejected(attempt: Attempt, attempts: Sequence[Attempt], choice: Choice | None) -> bool:
    """Return True if the choice was made against this attempt, a later one, or a copy of it."""
    if choice is None or attempt.id == choice.attempt_id:
        return False
    if attempt.id <= choice.last_attempt_id:
        return True
    known = [other for other in attempts if other.id <= choice.last_attempt_id]
    if any(attempt.precedes(other) for other in known):
        return True
    chosen = next(other for other in known if other.id == choice.attempt_id)
    if _is_earlier(chosen, attempt, choice):
        return False
    return _get_file_key(attempt) in map(_get_file_key, known)


def _find_latest(attempts: list[Attempt], choice: Choice | None) -> list[Attempt]:
    return [
        attempt
        for attempt in attempts
        if not any(_is_earlier(attempt, other, choice) for other in attempts)
    ]


def _is_earlier(first: Attempt, second: Attempt, choice: Choice | None) -> bool:
    """Return True if `second` is provably later than `first`."""
    if first.precedes(second):
        return True
    if choice is None or first.id != choice.attempt_id or second.id <= choice.last_attempt_id:
        return False
    # The exchange's timestamps are in UTC, so they can be compared with the time of the choice.
    if second.origin is not Origin.EXCHANGE or second.submitted_at is None:
        return False
    return second.submitted_at > choice.chosen_at


def _get_quality(attempt: Attempt) -> int:
    """Return 0 for an invalid attempt, 1 for one without answers, and 2 otherwise."""
    if attempt.error_status:
        return 0
    return 2 if attempt.has_answers else 1


def _get_preference(attempt: Attempt, choice: Choice | None) -> tuple[object, ...]:
    """Return a sort key for equivalent attempts that does not depend on the order of import."""
    is_chosen = choice is not None and attempt.id == choice.attempt_id
    return not is_chosen, attempt.sequence is None, attempt.submitter.layout, attempt.upload_hash


def _get_file_key(attempt: Attempt) -> str:
    return attempt.content_hash or attempt.upload_hash


def _deduplicate(attempts: list[Attempt], get_key: Callable[[Attempt], str]) -> list[Attempt]:
    first_by_key: dict[str, Attempt] = {}
    for attempt in attempts:
        first_by_key.setdefault(get_key(attempt), attempt)
    return list(first_by_key.values())
