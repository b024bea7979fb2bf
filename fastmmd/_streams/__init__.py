"""Tests and monitors that see each row once."""
