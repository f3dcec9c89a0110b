"""Stock agents in each dialect, by each way in, on the product as it ships, broken from outside."""
