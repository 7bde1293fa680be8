"""Tables: their space, their files, and AnnData."""
