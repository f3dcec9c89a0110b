"""The bank's policy library: numbered passages written for this project, and a search over them."""
