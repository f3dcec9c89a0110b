"""Telling people and other systems what has happened: in the app, by email, by webhook and in chat."""
