"""The baseline that is no VAE."""
