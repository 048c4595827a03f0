"""Random definitions. Most choices are safe ones, so that what leaks is usually one slip away from what does not."""
