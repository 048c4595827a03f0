"""Fit and measure models on snapshots, strictly forward in time."""
