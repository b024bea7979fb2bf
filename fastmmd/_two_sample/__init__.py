"""Tests, explanations and intervals for two samples in hand."""
