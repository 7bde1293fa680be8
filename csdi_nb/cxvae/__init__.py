"""The second paper: a group VAE for conditional shift."""
