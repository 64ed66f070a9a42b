"""The outcome of a backtest, which reads as an evaluation does."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from priorrec.evaluation.report import HEADLINE, Evaluation, comparison_cells, label_of
from priorrec.registry import choose

BACKTEST_METRICS = (HEADLINE, "hr@10", "precision@10")
FEWEST_USERS = 30  # For an interval from resampling them to mean anything.


@dataclass(frozen=True, repr=False)
class Backtest(Evaluation):
    cuts: list[dict[str, Any]]

    def cut_table(self, metric: str = HEADLINE) -> pd.DataFrame:
        """A row for each cut: how many lists were scored, then a column for each model."""
        choose(self.results[0]["metrics"], metric, "metric")
        figures = [[cut[metric] for cut in result["cuts"]] for result in self.results]
        rows = zip((cut["lists"] for cut in self.cuts), *figures, strict=True)
        index = pd.Index([cut["cut"] for cut in self.cuts], name="cut")
        return pd.DataFrame(list(rows), index, ["lists", *map(label_of, self.results)])

    @property
    def caption(self) -> str:
        protocol = self.protocol
        targets, unknown, repeats = (
            sum(cut[name] for cut in self.cuts) for name in ("targets", "unknown_targets", "repeat_targets")
        )
        empty = f", {protocol['empty_cuts']} without a returning user" if protocol["empty_cuts"] else ""
        return (
            f"{self._data_line}\n"
            f"backtest, {protocol['cuts']} × {protocol['window']} up to {protocol['end']}{empty}; "
            f"seen items {protocol['seen']}\n"
            f"{protocol['lists']:,} lists for {protocol['users_scored']:,} returning users; {targets:,} targets, "
            f"{unknown:,} unknown to the fit, {repeats:,} repeats"
        )

    @property
    def verdict(self) -> str:
        """Whether the first model beats the best of the others, by the paired interval."""
        first, *others = self.results
        if (users := self.protocol["users_scored"]) < FEWEST_USERS:
            return f"Too few users came back to tell: {users}. Try a longer window, more cuts, or an earlier end."
        if not others:
            return f"{label_of(first)} earns an NDCG@10 of {first['metrics'][HEADLINE]:.4f}."
        rival = max(others, key=lambda result: result["metrics"][HEADLINE])
        low, high = rival["difference"]["ci95"][HEADLINE]
        ahead, behind = sorted((first, rival), key=lambda result: -result["metrics"][HEADLINE])
        best, second = ahead["metrics"][HEADLINE], behind["metrics"][HEADLINE]
        figures = f"NDCG@10 {best:.4f} against {second:.4f}"
        if low <= 0 <= high:
            return f"{label_of(ahead)} and {label_of(behind)} are too close to call on this log: {figures}."
        margin = f" by {best / second - 1:.0%}" if second else ""
        return f"{label_of(ahead)} beats {label_of(behind)}{margin}: {figures}, beyond the 95% interval."

    def table(self) -> pd.DataFrame:
        """The figures as printed."""
        return pd.DataFrame([_row(result) for result in self.results]).fillna("")

    def _parts(self) -> list[str | pd.DataFrame]:
        return [*super()._parts(), self.cut_table().round(4).reset_index(), self.verdict]


def _row(result: dict[str, Any]) -> dict[str, str]:
    row = {"model": label_of(result), "horizon": result["horizon"]}
    row |= {name: f"{value:.4f}" for name, value in result["metrics"].items()}
    row["coverage"] = f"{result['lists']['coverage@10']:.1%}"
    return row | comparison_cells(result)
