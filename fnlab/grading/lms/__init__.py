"""File formats of learning management systems (LMS): downloads, rosters and grade imports."""
