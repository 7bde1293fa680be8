"""CSDI, its ablation and B.I. GAN, on the small backbones."""
