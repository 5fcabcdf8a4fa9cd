"""Code that students and instructors both run. Every bundle contains it."""
