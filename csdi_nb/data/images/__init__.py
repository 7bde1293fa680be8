"""Images: their space, their files, and folders of them."""
