"""Evidence for the event that follows a history.

counts.py, ridge.py, listing.py, peers.py   what the log says about pairs of items and about similar users
table.py        each item's neighbours, with a value for every channel of channels.py
summaries.py    features of items and of the log
features.py     features of a history and a candidate, pooled by pooling.py with the weights of recency.py
shortlist.py    the candidates
tables.py       all of it, built from a log
questions.py    examples from hidden last events
"""
