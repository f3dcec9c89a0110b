"""Starting a file's worth of threads, following their progress, and pausing or cancelling them together."""
