"""Test the law by experiment. Nothing here uses the reasoning of the prover or of the sweep."""
