"""Generating student versions, bundles and Gradescope autograders from source notebooks."""
