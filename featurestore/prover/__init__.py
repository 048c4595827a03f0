"""Prove from the SQL that no value uses the future. docs/internals.md explains how."""
