"""Pure Python: the rules that hold whatever stores or shows them."""
