"""Training a network to predict each next item of a log: shared by the trained baselines and MPT.

model.py is the recommender, around a network.py and its config.py.
trainer.py runs the epochs, with packing.py, losses.py and stopping.py.
plan.py checks the memory first, and growing.py makes room for an update.
"""
