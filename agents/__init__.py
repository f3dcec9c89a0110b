"""Merehaven Bank, which is fictional, and its agents. Imports here are relative: the wheel moves this package."""
