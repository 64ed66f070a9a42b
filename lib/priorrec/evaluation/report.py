"""The outcome of an evaluation or a backtest, as JSON, a data frame, text or a notebook table."""

import dataclasses
import html
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from priorrec.errors import choose
from priorrec.evaluation.protocol import describe_protocol
from priorrec.evaluation.significance import LEVEL, best_in, p_text
from priorrec.models.horizon import EITHER

HEADLINE = "ndcg@10"
SHOWN = ("hr@1", "hr@10", "ndcg@5", HEADLINE, "mrr@10")
BACKTEST_METRICS = (HEADLINE, "hr@10", "precision@10")
TARGET_COLUMNS = {"repeat targets": "repeat", "new targets": "new"}
FEWEST_USERS = 30  # For an interval from resampling them to mean anything.


@dataclass(frozen=True, repr=False)
class Evaluation:
    data: dict[str, Any]
    protocol: dict[str, Any]
    results: list[dict[str, Any]]
    versions: dict[str, str]
    hardware: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def to_frame(self) -> pd.DataFrame:
        """Every metric, the lists' coverage and popularity, and the seconds taken, by the model's name."""
        rows = [
            {"model": result["model"], "label": label_of(result), **result["metrics"], **result.get("lists", {})}
            | {f"{phase}_seconds": seconds for phase, seconds in result["seconds"].items()}
            for result in self.results
        ]
        return pd.DataFrame(rows).set_index("model")

    def slice_table(self, metric: str = HEADLINE) -> pd.DataFrame:
        """A row for each slice of the test users: how many it has, then a column for each model."""
        slices = self.results[0]["slices"]
        for figures in slices.values():
            choose(dict.fromkeys(name for name in figures if name != "users"), metric, "metric")
        rows = [
            [figures["users"], *(result["slices"][name][metric] for result in self.results)]
            for name, figures in slices.items()
        ]
        columns = ["users", *map(label_of, self.results)]
        return pd.DataFrame(rows, pd.Index(list(slices), name="slice"), columns)

    @property
    def _data_line(self) -> str:
        data = self.data
        return (
            f"{data['name']}{' (synthetic)' if data['synthetic'] else ''}: {data['users']:,} users, "
            f"{data['items']:,} items, {data['events']:,} events"
        )

    @property
    def caption(self) -> str:
        protocol = self.protocol
        return (
            f"{self._data_line}\n"
            f"{describe_protocol(protocol)}, horizon {protocol['horizon']}, seed {protocol['seed']}\n"
            f"{protocol['users_scored']:,} users scored, {protocol['users_not_scored']:,} not; "
            f"{protocol['unknown_targets']:,} targets unknown to the fit, {protocol['repeat_targets']:,} repeats"
        )

    def winner(self, metric: str = HEADLINE) -> str | None:
        """The label of the best model, if it beats every other with a corrected p below .05. Only that is bold."""
        choose(self.results[0]["metrics"], metric, "metric")
        best = self.results[best_in(self.results, metric)]
        p_values = np.array([result["p_from_best"][metric] for result in self.results if result is not best], float)
        return label_of(best) if len(p_values) and p_values.max() < LEVEL else None

    def table(self) -> pd.DataFrame:
        """The figures as printed."""
        return pd.DataFrame([self._figures(result) | _comparison(result) for result in self.results]).fillna("")

    def _figures(self, result: dict[str, Any]) -> dict[str, str]:
        is_as_asked = result["horizon"] in (self.protocol["horizon"], EITHER)
        name = label_of(result) + ("" if is_as_asked else f" ({result['horizon']})")
        return {"model": name} | {metric: f"{result['metrics'][metric]:.4f}" for metric in SHOWN}

    def _parts(self) -> list[Any]:
        outside = [result for result in self.results if "remarks" in result["notes"]]
        remarks = [f"{result['model']}: {remark}." for result in outside for remark in result["notes"]["remarks"]]
        return [self.caption, self.table(), *remarks]

    def __repr__(self) -> str:
        return "\n\n".join(part if isinstance(part, str) else part.to_string(index=False) for part in self._parts())

    def _repr_html_(self) -> str:
        caption, table, *rest = self._parts()
        cells = table.map(html.escape)
        wins = [label_of(result) == self.winner() for result in self.results]
        cells.loc[wins, HEADLINE] = "<b>" + cells[HEADLINE] + "</b>"
        return _as_html(caption) + cells.to_html(index=False, border=0, escape=False) + "".join(map(_as_html, rest))


def _as_html(part: str | pd.DataFrame) -> str:
    if isinstance(part, str):
        return "<p>{}</p>".format(html.escape(part).replace("\n", "<br>"))
    return part.to_html(index=False, border=0)


def label_of(result: Mapping[str, Any]) -> str:
    """What every table, figure and page calls a result, a stored cell or a trial."""
    backbone = str(result.get("notes", {}).get("backbone") or "")  # A stand-in must not pass for its paper's model.
    parts = ", ".join(dict.fromkeys(filter(None, (Path(backbone).name, result.get("encoder")))))
    return result["model"] + (" + text" if result["text"] else "") + (parts and f" ({parts})")


def _comparison(result: dict[str, Any]) -> dict[str, str]:
    """The headline's interval and parts, the time taken, and the difference from the first model."""
    row = {f"{HEADLINE} 95%": "{:.4f} to {:.4f}".format(*result["ci95"][HEADLINE])}
    if "std" in result:
        row["sd over seeds"] = f"{result['std'][HEADLINE]:.4f}"
    if "repeat targets" in (slices := result["slices"]):
        row |= {column: f"{slices[name][HEADLINE]:.4f}" for name, column in TARGET_COLUMNS.items() if name in slices}
    row["seconds"] = f"{sum(result['seconds'].values()):.1f}"
    if "difference" in result:
        row["against the first"] = "{:+.4f} to {:+.4f}".format(*result["difference"]["ci95"][HEADLINE])
        row["p"] = p_text(result["difference"]["p_adjusted"][HEADLINE])
    return row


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
        """Whether the first model beats the best of the others, by the paired and corrected test."""
        first, *others = self.results
        if (users := self.protocol["users_scored"]) < FEWEST_USERS:
            return f"Too few users came back to tell: {users}. Try a longer window, more cuts, or an earlier end."
        if not others:
            return f"{label_of(first)} earns an NDCG@10 of {first['metrics'][HEADLINE]:.4f}."
        rival = max(others, key=lambda result: result["metrics"][HEADLINE])
        p = rival["difference"]["p_adjusted"][HEADLINE]
        ahead, behind = sorted((first, rival), key=lambda result: -result["metrics"][HEADLINE])
        best, second = ahead["metrics"][HEADLINE], behind["metrics"][HEADLINE]
        figures = f"NDCG@10 {best:.4f} against {second:.4f}, p {p_text(p)}"
        if p >= LEVEL:
            return f"{label_of(ahead)} and {label_of(behind)} are too close to call on this log: {figures}."
        margin = f" by {best / second - 1:.0%}" if second else ""
        return f"{label_of(ahead)} beats {label_of(behind)}{margin}: {figures}."

    def winner(self, metric: str = HEADLINE) -> str | None:
        return super().winner(metric) if self.protocol["users_scored"] >= FEWEST_USERS else None

    def _figures(self, result: dict[str, Any]) -> dict[str, str]:
        figures = {metric: f"{value:.4f}" for metric, value in result["metrics"].items()}
        coverage = f"{result['lists']['coverage@10']:.1%}"
        return {"model": label_of(result), "horizon": result["horizon"], **figures, "coverage": coverage}

    def _parts(self) -> list[Any]:
        return [*super()._parts(), self.cut_table().round(4).reset_index(), self.verdict]
