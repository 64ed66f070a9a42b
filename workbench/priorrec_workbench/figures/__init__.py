"""Plotly figures of the library's results. They know nothing of panels, so any notebook cell can call them."""
