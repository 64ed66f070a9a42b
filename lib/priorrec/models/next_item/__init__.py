"""Training a network to predict each next item of a log: shared by the trained baselines and MPT."""
