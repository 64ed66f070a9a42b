"""SR-PFN: a transformer that ranks candidates from SVD features and a few example users."""
