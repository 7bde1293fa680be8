"""Schools and teapots."""
