"""Run compiled definitions on the data."""
