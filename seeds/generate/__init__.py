"""The generator of the examples' synthetic seeds."""
