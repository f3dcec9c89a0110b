"""Hours of mixed load on the real stack, to find whatever grows that should not."""
