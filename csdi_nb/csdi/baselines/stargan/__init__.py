"""StarGAN v2."""
