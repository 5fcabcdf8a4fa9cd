"""Submission times and late penalties, by nbgrader's due dates, extensions and plugin."""

import sys
from datetime import UTC, datetime, timedelta
from functools import cached_property

from dateutil.tz import gettz
from nbgrader.plugins import BasePlugin
from nbgrader.preprocessors import AssignLatePenalties
from traitlets import TraitError

from fnlab.courseware.errors import UserError
from fnlab.courseware.paths import CONFIG_FILE
from fnlab.grading.course import Course
from fnlab.grading.lms.submitter import Layout
from fnlab.grading.submissions.attempt import Attempt


class LatePolicy:
    """The late-submission settings in nbgrader_config.py."""

    def __init__(self, course: Course) -> None:
        self._course = course
        self._time_zone_name = course.config.Exchange.get("timezone")

    @property
    def has_penalty(self) -> bool:
        """Whether a penalty method or a plugin is configured."""
        config = self._course.config
        method = config.LateSubmissionPlugin.get("penalty_method", "none")
        return method != "none" or "plugin_class" in config.AssignLatePenalties

    def get_timestamp(self, attempt: Attempt, all_attempts: list[Attempt]) -> datetime | None:
        """Return the time in UTC by which the attempt is penalized, or None if there is none.

        If Canvas has flagged any of the student's attempts as late, it applies its own late
        policy to an imported grade. A penalty here would then be deducted twice.
        """
        if any(other.is_late and other.submitter.layout is Layout.CANVAS for other in all_attempts):
            return None
        if attempt.submitted_at is None or not attempt.is_local_time:
            return attempt.submitted_at
        time_zone = gettz(self._time_zone_name or "UTC")
        if time_zone is None:
            raise UserError(
                f"c.Exchange.timezone is {self._time_zone_name!r}, which is not a time zone. "
                'Use a name such as "America/New_York".'
            )
        return attempt.submitted_at.replace(tzinfo=time_zone).astimezone(UTC).replace(tzinfo=None)

    def check_time_zone(self, attempt: Attempt) -> None:
        """Raise a UserError if the attempt's penalty depends on a time zone that is not set."""
        if attempt.is_local_time and self.has_penalty and not self._time_zone_name:
            raise UserError(
                f"The late penalty needs the time zone of {attempt.submitter.layout.title()}'s "
                'times. Set it in nbgrader_config.py, as in c.Exchange.timezone = "Europe/Paris".'
            )

    def compute_penalty(self, student_id: str, raw_score: float, lateness: timedelta) -> float:
        """Return the plugin's penalty, limited to between 0 and `raw_score` as nbgrader does."""
        if not lateness:
            return 0
        seconds_late = lateness.total_seconds()
        penalty = self._plugin.late_submission_penalty(student_id, raw_score, seconds_late)
        return max(min(penalty or 0, raw_score), 0)

    @cached_property
    def _plugin(self) -> BasePlugin:
        # nbgrader imports an instructor's plugin from the course directory.
        sys.path.append(str(self._course.root))
        try:
            preprocessor = AssignLatePenalties(config=self._course.config)
        except TraitError as error:
            raise UserError(f"c.AssignLatePenalties in {CONFIG_FILE} is invalid: {error}") from None
        finally:
            sys.path.remove(str(self._course.root))
        preprocessor.init_plugin()
        return preprocessor.plugin_inst


def compute_lateness(
    timestamp: datetime | None, due_date: datetime | None, extension: timedelta | None
) -> timedelta:
    """Return the time between the extended due date and a later submission, or else zero."""
    if timestamp is None or due_date is None:
        return timedelta()
    return max(timestamp - due_date - (extension or timedelta()), timedelta())


def format_duration(duration: timedelta) -> str:
    """Return days, hours and minutes, rounded up to a minute.

    >>> format_duration(timedelta(hours=26, seconds=1))
    '1 d 2 h 1 min'
    """
    total_minutes = -(-duration // timedelta(minutes=1))
    total_hours, minutes = divmod(total_minutes, 60)
    days, hours = divmod(total_hours, 24)
    parts = {"d": days, "h": hours, "min": minutes}
    return " ".join(f"{count} {unit}" for unit, count in parts.items() if count)
