"""The stored results, read as the cases of a claim. What is not stored gives no case."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from scipy import stats

from priorrec.priors.reference import real_statistics, world_statistics
from priorrec.storage import read_json
from priorrec.studies.frames import benchmark_frame, quoted_frame, quoted_study_frame, slice_frame, study_frame
from priorrec.studies.result_files import STORED
from priorrec.studies.tables.markup import figure
from priorrec.studies.verdicts.rule import Case, Estimate

Place = tuple[str, str]  # Of a trial in its study: its series and its arm.


def shipped_budget(model: str) -> str:
    checkpoint = read_json(STORED.parent / "checkpoints" / model / "checkpoint.json", "checkpoint")
    checkpoint["seen"] += checkpoint.get("started_from", {}).get("seen", 0)
    return "{parameters:,} parameters, {seen:,} {unit}".format_map(checkpoint)


def _estimate(row: Any) -> Estimate:
    return Estimate(row.value, row.low, row.high)


def _seeds(row: Any) -> str:
    return "one seed" if row.seeds == 1 else f"{row.seeds} seeds"


class Benchmark:
    """One paper's main table: our cells under its protocol, and its own figures."""

    def __init__(self, source: str, model: str, protocol: str, metric: str, logs: Sequence[str]) -> None:
        self.model, self.protocol, self.metric, self.logs = model, protocol, metric, logs
        self._cells, self._slices = (self._own(frame) for frame in (benchmark_frame(), slice_frame()))
        quoted = self._own(quoted_frame())
        self._quoted = quoted[quoted["source"] == source].set_index(["log", "model"])["value"]

    def _own(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame[(frame["protocol"] == self.protocol) & (frame["metric"] == self.metric)]

    def _rows(self, frame: pd.DataFrame, *labels: str) -> Iterator[tuple[Any, ...]]:
        """Each log that has all the labels, and their rows."""
        rows = {(row.log, row.label): row for row in frame.itertuples()}
        for log in self.logs:
            if all((log, label) in rows for label in labels):
                yield log, *(rows[log, label] for label in labels)

    def _budget(self, cell: Any) -> tuple[str, ...]:
        return shipped_budget(self.model), _seeds(cell), cell.hardware

    def quoted_leads(self, own: str, *rivals: str) -> str:
        leads = [self._quoted[log, own] - self._quoted[log, rival] for log in self.logs for rival in rivals]
        return f"leads of {figure(min(leads))} to {figure(max(leads))} in {self.metric.upper()}"

    def figures(self, label: str, quoted: str) -> Iterator[Case]:
        for log, cell in self._rows(self._cells, label):
            yield Case(log, _estimate(cell), self._budget(cell), self._quoted[log, quoted])

    def leads(self, label: str, rival: str, quoted: tuple[str, str] | None = None) -> Iterator[Case]:
        """`quoted` are the paper's names for the two."""
        for log, cell, other in self._rows(self._cells, label, rival):
            theirs = [self._quoted[log, name] for name in quoted or () if (log, name) in self._quoted]
            lead = theirs[0] - theirs[1] if theirs else None
            name = f"{log}, against {rival}" + (other.changed and f", with {other.changed}")
            yield Case(name, _estimate(cell) - _estimate(other), self._budget(cell), lead, other.value)

    def slice_leads(self, label: str, rival: str, name: str, only_log: str) -> Iterator[Case]:
        """For a hit rate, whose interval follows from the number of users."""

        def hit_rate(row: Any) -> Estimate:
            return Estimate(row.value, *stats.binomtest(round(row.value * row.users), row.users).proportion_ci())

        cells, slices = dict(self._rows(self._cells, label)), self._slices
        for log, own, other in self._rows(
            slices[(slices["slice"] == name) & (slices["log"] == only_log)], label, rival
        ):
            yield Case(f"{log}, {name}, against {rival}", hit_rate(own) - hit_rate(other), self._budget(cells[log]))


class Trials:
    """The stored studies, by one metric, each at the largest size that has a record."""

    def __init__(self, model: str, metric: str) -> None:
        self.model, self.metric, self._rows, self._quoted = model, metric, study_frame(), quoted_study_frame()

    def _logs(self, study: str) -> Iterator[tuple[str, pd.DataFrame]]:
        rows = self._rows[self._rows["study"] == study]
        size = "full" if "full" in set(rows["size"]) else "quick"
        for log, part in rows[rows["size"] == size].groupby("log"):
            yield str(log), part.set_index(["series", "arm", "metric"]).sort_index()

    def _budget(self, rows: pd.DataFrame, place: Place) -> tuple[str, ...]:
        own = rows.loc[place]
        spent = [f"{own.value[name]:,.0f} {name}" for name in ("parameters", "tokens", "queries") if name in own.index]
        if not spent and place[0].startswith(self.model):
            spent = [shipped_budget(self.model)]
        trial = own.loc[self.metric]
        return ", ".join(spent) or f"the {trial['size']} size", _seeds(trial), trial.hardware

    def losses(self, study: str, series: str, arms: Sequence[str], reference: str) -> Iterator[Case]:
        """How far the study's reference arm is ahead of each of the arms, paired."""
        quoted = self._quoted[self._quoted["study"] == study].set_index(["log", "arm"])["value"].to_dict()
        for log, rows in self._logs(study):
            for arm in (arm for arm in arms if (series, arm, self.metric) in rows.index):
                row = rows.loc[series, arm, self.metric]
                yield Case(
                    f"{log}{'' if series == self.model else f', {series}'}: {reference} against {arm}",
                    -_difference(row),
                    self._budget(rows, (series, reference)),
                    quoted[log, reference] - quoted[log, arm]
                    if {(log, reference), (log, arm)} <= set(quoted)
                    else None,
                    row.value - row.difference,
                    (series, arm, "parameters") in rows.index and row.seeds == 1,
                )

    def growth_of_lead(self, study: str, rival: str, small: str, large: str) -> Iterator[Case]:
        """The reference model's lead over the rival in one arm, less its lead in another."""
        for log, rows in self._logs(study):
            at_small, at_large = (-_difference(rows.loc[rival, arm, self.metric]) for arm in (small, large))
            yield Case(f"{log}, against {rival}", at_small - at_large, self._budget(rows, (self.model, large)))


def _difference(row: Any) -> Estimate:
    return Estimate(row.difference, row.difference_low, row.difference_high)


def bayes_gap() -> Iterator[Case]:
    record = read_json(STORED / "bayes-gap.json", "benchmark")
    gap = Estimate(record["gap"], *stats.norm.interval(0.95, record["gap"], record["gap_error"]))
    yield Case(f"{record['chains']} held-out chains", gap, (shipped_budget("mpt"),), base=record["bayes"])


def skew_of_logs(logs: Sequence[str]) -> Iterator[Case]:
    """Each log's statistic, with the lowest and the highest among the worlds."""
    real, worlds = real_statistics(), world_statistics()
    for statistic in ("degree_exponent", "head_fraction"):
        drawn = [getattr(world, statistic) for world in worlds]
        for log in logs:
            ours = Estimate(getattr(real[log], statistic), min(drawn), max(drawn))
            yield Case(f"{log}, {statistic.replace('_', ' ')}", ours, (f"{len(worlds)} worlds",))
