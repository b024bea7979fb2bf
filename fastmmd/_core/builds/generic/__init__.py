"""Runs on every CPU."""
