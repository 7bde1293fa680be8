"""CSDI for photographs, on a pretrained trunk."""
