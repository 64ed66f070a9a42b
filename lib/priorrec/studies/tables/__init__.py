"""Stored results as tables, in Markdown, LaTeX or CSV."""
