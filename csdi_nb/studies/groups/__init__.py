"""The CxVAE paper's studies."""
