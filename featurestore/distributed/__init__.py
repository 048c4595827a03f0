"""A build on a cluster. It decides which rows go to which task, and each task runs the code of a local build."""
