"""CSDI on faces, animals and toys, judged by DINOv2."""
