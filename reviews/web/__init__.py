"""What every page shares: the `page` decorator, middleware, error pages, navigation and template filters."""
