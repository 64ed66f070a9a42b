"""SR-PFN: a transformer that ranks candidates from SVD features and a few example users.

In the order of the data: factors.py, prompter.py, tokens.py, encoder.py, network.py.
model.py is the recommender, config.py what a checkpoint fixes, and view.py a prompt in words.
"""
