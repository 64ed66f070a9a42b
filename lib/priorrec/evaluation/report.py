"""The outcome of an evaluation, as JSON, a data frame, text or a notebook table."""

import dataclasses
import html
from dataclasses import dataclass
from typing import Any

import pandas as pd

from priorrec.evaluation.protocol import describe_protocol
from priorrec.registry import choose

HEADLINE = "ndcg@10"
SHOWN = ("hr@1", "hr@10", "ndcg@5", HEADLINE, "mrr@10")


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
        """Every metric, the lists' coverage and popularity, and the seconds taken, indexed by model."""
        rows = [
            {"model": result["model"], **result["metrics"], **result.get("lists", {})}
            | {f"{phase}_seconds": seconds for phase, seconds in result["seconds"].items()}
            for result in self.results
        ]
        return pd.DataFrame(rows).set_index("model")

    def slice_table(self, metric: str = HEADLINE) -> pd.DataFrame:
        """A row for each slice of the test users: how many it has, then a column for each model."""
        choose(self.results[0]["metrics"], metric, "metric")
        slices = self.results[0]["slices"]
        rows = [
            [figures["users"], *(result["slices"][name][metric] for result in self.results)]
            for name, figures in slices.items()
        ]
        columns = ["users", *(result["model"] for result in self.results)]
        return pd.DataFrame(rows, pd.Index(list(slices), name="slice"), columns)

    @property
    def caption(self) -> str:
        data, protocol = self.data, self.protocol
        return (
            f"{data['name']}{' (synthetic)' if data['synthetic'] else ''}: {data['users']:,} users, "
            f"{data['items']:,} items, {data['events']:,} events\n"
            f"{describe_protocol(protocol)}, seed {protocol['seed']}\n"
            f"{protocol['users_scored']:,} users scored, {protocol['users_not_scored']:,} not; "
            f"{protocol['unknown_targets']:,} targets unknown to the fit, {protocol['repeat_targets']:,} repeats"
        )

    def table(self) -> pd.DataFrame:
        """The figures as printed."""
        return pd.DataFrame([_row(result) for result in self.results]).fillna("")

    def __repr__(self) -> str:
        return f"{self.caption}\n\n{self.table().to_string(index=False)}"

    def _repr_html_(self) -> str:
        caption = html.escape(self.caption).replace("\n", "<br>")
        return f"<p>{caption}</p>{self.table().to_html(index=False, border=0)}"


def _row(result: dict[str, Any]) -> dict[str, str]:
    row = {"model": result["model"] + (" + text" if result["text"] else "")}
    row |= {name: f"{result['metrics'][name]:.4f}" for name in SHOWN}
    row[f"{HEADLINE} 95%"] = "{:.4f} to {:.4f}".format(*result["ci95"][HEADLINE])
    if "std" in result:
        row["sd over seeds"] = f"{result['std'][HEADLINE]:.4f}"
    for name in ("repeat", "new"):
        if f"{name} targets" in result["slices"]:
            row[name] = f"{result['slices'][f'{name} targets'][HEADLINE]:.4f}"
    row["seconds"] = f"{sum(result['seconds'].values()):.1f}"
    if "difference" in result:
        row["against the first"] = "{:+.4f} to {:+.4f}".format(*result["difference"]["ci95"][HEADLINE])
    return row
