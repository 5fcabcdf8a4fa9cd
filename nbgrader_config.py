"""nbgrader's settings for this course. Run nbgrader from this directory."""

from pathlib import Path

c = get_config()  # noqa: F821 (nbgrader provides it)

c.CourseDirectory.course_id = "fnlab"
c.CourseDirectory.root = str(Path(__file__).absolute().parent)
c.CourseDirectory.source_directory = "solutions"
c.CourseDirectory.release_directory = ".handout/assignments"  # students work in assignments/

# The limits on a submission. `fnlab release` passes them on to the students' own checks.
c.ExecuteApart.timeout = 120  # seconds per cell
c.ExecuteApart.gigabytes = 2
c.ExecuteApart.sandbox = True

# Late penalties, for assignments that have a due date. See docs/instructors.md.
# c.LateSubmissionPlugin.penalty_method = "zero"

PREPROCESSORS = "fnlab.grading.preprocessors."
c.GenerateAssignment.preprocessors.prepend([PREPROCESSORS + "RefuseFaultyMaster"])
c.GenerateFeedback.preprocessors.append(PREPROCESSORS + "HideHiddenTests")
c.Autograde.exporter_class = PREPROCESSORS + "SubmissionExporter"  # which runs `fnlab grade`
c.ExportApp.plugin_class = "fnlab.grading.export_plugin.GradebookExport"
