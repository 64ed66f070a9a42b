"""The options that say how a log is cut, which `evaluate` and `split` share."""

from typing import Annotated

from typer import Option

SplitName = Annotated[str, Option(help="leave-one-out, temporal or next-basket.")]
FitOn = Annotated[str, Option(help="train, or train+valid.")]
Negatives = Annotated[int | None, Option(help="Rank against this many random items, not the catalogue.")]
Ties = Annotated[str, Option(help="Events with one timestamp: file (keep their order) or shuffle.")]
Events = Annotated[str, Option(help="Score the test events, or the valid ones to choose settings.")]
ColdShare = Annotated[float, Option(help="Cut this share of users to their last three events.")]
Seed = Annotated[int, Option(help="Seeds the fits, the negatives and the shuffle.")]
