"""Recommenders to compare with.

Simple rules: popularity.py, rules.py.
Counting: markov.py, counts.py, ease.py and svd.py, with item_to_item.py and follows.py.
Boosted: ranker.py, with ranker_features.py and snapshot.py.
Trained: one file for each paper's network, with layers.py.
"""
