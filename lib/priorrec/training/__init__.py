"""The pretraining loop, its run records and one task for each model.

pretrain.py      starts or resumes a run
task.py          what a model gives the loop; registry.py lists the *_task.py, and *_worlds.py make their batches
loop.py          the steps, with state.py (to resume), record.py (the curve) and monitors.py (callbacks)
distributed.py   several processes
muon.py, prefetch.py   the optimiser, and worlds made ahead
"""
