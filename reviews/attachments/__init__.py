"""The files in reviews: storing them, drawing their pages, and serving them."""
