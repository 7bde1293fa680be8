"""The space of a table's rows."""
