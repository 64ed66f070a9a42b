"""Logs and how they are read, filtered and split."""
