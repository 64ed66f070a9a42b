"""Recommenders, all behind one interface.

base.py                     `Recommender`. registry.py and families.py find one by name
evidence/, srpfn/, mpt/     the pretrained models, with checkpoint.py and own_network.py
baselines/, next_item/      the rivals, and the trainer of those that train
queries.py, horizon.py      from a caller's ids to a question
ranking.py, lists.py        from scores to lists, under business_rules.py
candidates.py, item_pages.py, together.py, reasons.py   the other questions
updating.py, migration.py   new events, and older files
metrics.py, windows.py      what a list earns, for models that tune themselves
vectors.py                  shared arithmetic
"""
