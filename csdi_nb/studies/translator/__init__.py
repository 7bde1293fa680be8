"""The translator's tasks."""
