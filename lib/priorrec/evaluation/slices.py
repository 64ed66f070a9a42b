"""Groups of test users that are reported apart."""

import numpy as np

from priorrec.data.splits import Split


def user_slices(split: Split) -> dict[str, np.ndarray]:
    """A mask over the test rows for each slice that has any."""
    targets = split.test.targets
    repeats = np.bincount(targets.rows, split.test.histories.contains(targets.rows, targets.items)) > 0
    return {"repeat targets": repeats, "new targets": ~repeats} if repeats.any() and not repeats.all() else {}
