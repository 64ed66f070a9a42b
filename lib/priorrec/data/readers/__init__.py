"""The steps behind `read_log`: bytes to a table, a table to columns, columns to ids and times.

opening.py   any source as a table.py, through files.py, text_formats.py, parts.py and limits.py
layouts.py   other shapes as one event a row, with nested.py and baskets.py
columns.py   which column is which, by the words in names.py
events.py    the rows as a `Log`, through ids.py, times.py (with dates.py and zones.py) and interest.py
cells.py, numbers.py, pairs.py   helpers for columns, vectors, and tables of predictions
"""
