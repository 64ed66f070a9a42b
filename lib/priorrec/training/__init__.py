"""The pretraining loop, its run records and one task for each model."""
