"""From a run to a model in service: comparing, deciding, the review packet, and scoring."""
