"""The restructure agent: the options for a company that has breached a covenant, each one stressed."""
