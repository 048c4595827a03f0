"""Run range joins without forming the pairs. docs/internals.md explains how."""
