"""The first paper: a GAN whose content and style have orthogonal Jacobians."""
