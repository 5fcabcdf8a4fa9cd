"""nbgrader's real exchange in a temporary directory, and formgrader's actions on it."""

from nbgrader.apps.api import NbGraderAPI

from fnlab.courseware.log_forwarding import forward_logs
from fnlab.grading.course import Course
from fnlab.grading.formgrader_actions import ActionRequest


class Exchange:
    def __init__(self, course):
        self.course = course
        self.root = course.directory / "exchange"
        (self.root / "fnlab" / "inbound").mkdir(parents=True)
        course.configure(f"c.Exchange.root = {str(self.root)!r}")
        course.configure(f"c.Exchange.cache = {str(course.directory / 'cache')!r}")

    def submit(self, student_id, time, content):
        """Write what `nbgrader submit` would at `time`, and return the submission's secret."""
        unit = self.course.unit
        timestamp = f"{time:%Y-%m-%d %H:%M:%S.%f} UTC"
        directory = self.root / "fnlab" / "inbound" / f"{student_id}+{unit}+{timestamp}+random"
        directory.mkdir(exist_ok=True)
        secret = f"{student_id}-{time:%j%H%M%S%f}"
        (directory / f"{unit}.ipynb").write_bytes(content)
        (directory / "timestamp.txt").write_text(timestamp)
        (directory / "submission_secret.txt").write_text(secret)
        return secret

    def run_action(self, action, *student_ids):
        """Run a button's action. Return whether it succeeded, and keep its `messages`."""
        course = Course.find(self.course.root)
        api = NbGraderAPI(course.coursedir, config=course.config)
        messages = []
        with forward_logs(messages.append):
            is_successful = action(ActionRequest(course, self.course.unit, student_ids, api))
        self.messages = "\n".join(messages)
        return is_successful
