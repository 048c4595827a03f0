"""Take definitions from text to judged, runnable queries."""
