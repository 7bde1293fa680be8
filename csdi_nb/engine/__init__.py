"""What every subject shares. It names no method and no score."""
