"""The Markovian pretrained transformer, and language models fine-tuned in the same way.

model.py, language_model.py   the recommenders
adaptor.py, item_vectors.py   what is trained on a log, and what it reads
backbone.py                   what is pretrained, with attention.py and initialise.py
"""
