"""A verdict on each claim of the two papers: rule, then measures (from the stored results), claims and page."""
