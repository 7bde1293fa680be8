"""From a file, a DataFrame or an AnnData to a dataset."""
