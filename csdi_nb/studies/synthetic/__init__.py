"""Recovery of known factors."""
