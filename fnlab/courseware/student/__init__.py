"""The student's commands: `fnlab lab`, `fnlab update`, `fnlab check` and the Validate button."""
