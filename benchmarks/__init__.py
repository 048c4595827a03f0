"""Benchmarks, run from a checkout: `python -m benchmarks` and `python -m benchmarks.limits`."""

from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
