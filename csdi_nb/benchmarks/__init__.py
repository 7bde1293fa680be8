"""Time and memory, for the methods of every subject."""
