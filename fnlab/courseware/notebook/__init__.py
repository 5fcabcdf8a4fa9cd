"""Reading, matching, merging and sanitizing notebooks."""
