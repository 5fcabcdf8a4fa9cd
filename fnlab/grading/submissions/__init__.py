"""Importing submissions as immutable attempts, and selecting the attempt to grade."""
