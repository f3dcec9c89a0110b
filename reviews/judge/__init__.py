"""A chat model that scores proposals against a rubric, and how well it agrees with people."""
