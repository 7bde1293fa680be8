"""From a folder to a dataset."""
