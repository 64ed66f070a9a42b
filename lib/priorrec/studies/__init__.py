"""Ablations and the benchmark table. They train and evaluate, so they sit above both."""
