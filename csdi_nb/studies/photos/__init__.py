"""The GANs on photographs."""
