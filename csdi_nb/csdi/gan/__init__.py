"""Its codes, losses and inversion."""
