"""Our own tools for users' files."""
