"""StarGAN v2, with or without I-StyleGAN's pairs."""
