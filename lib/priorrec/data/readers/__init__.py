"""The steps behind `read_log`: bytes to a table, a table to columns, columns to ids and times."""
