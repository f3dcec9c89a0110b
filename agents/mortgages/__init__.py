"""The mortgages agent: a reason-and-act loop that asks questions."""
