"""The CSDI paper's study of two-domain MNIST."""
