"""The content-style model in encoder form, which translates pictures in one pass."""
