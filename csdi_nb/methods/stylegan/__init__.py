"""The six methods on StyleGAN2-ADA."""
