"""Generators of synthetic logs."""
