"""Trying a candidate version of an agent against the stable one, and releasing it or rolling it back."""
