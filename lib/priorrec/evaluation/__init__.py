"""The evaluation protocol, its metrics and statistics of logs."""
