"""One loop for all methods, its checkpoints, and the registry."""
