"""How a study is declared: some models, each under some arms, on some logs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

Shuffle = Literal["none", "all but the last", "all"]
KEPT_METRICS = ("hr@1", "hr@10", "ndcg@5", "ndcg@10")


@dataclass(frozen=True)
class Arm:
    """One value of the factor that a study varies, and what that value changes."""

    value: str | float
    settings: Mapping[str, Any] = field(default_factory=dict)  # Of the model.
    model: str | None = None  # In place of the study's own.
    protocol: Mapping[str, Any] = field(default_factory=dict)
    recipe: Mapping[str, Any] | None = None  # If given, the model is pretrained anew with these changes.
    budget: float = 1.0  # Multiplies the steps of that pretraining.
    users: int | None = None  # Cut the log into logs of this many users.
    share: float = 1.0  # Fit on this share of the users, and still score them all.
    shuffle: Shuffle = "none"  # Of the test histories.

    @property
    def label(self) -> str:
        return self.value if isinstance(self.value, str) else f"{self.value:g}"


# The control of a study that pretrains: how far two runs of one recipe differ.
ANOTHER_SEED = Arm("another seed", recipe={"train": {"seed": 1}})


@dataclass(frozen=True, kw_only=True)
class Study:
    """The fields describe the quick size; `smoke` and `full` replace some of them."""

    question: str
    factor: str
    models: Sequence[str]
    arms: Sequence[Arm]
    reference: str  # An arm, which each model's other arms are compared with; or a model, which the others are.
    logs: Sequence[str]
    settings: Mapping[str, Any] = field(default_factory=dict)  # Of the models, in every arm.
    protocol: str = "default"
    events: str = "test"
    metric: str = "ndcg@10"
    smoke: Mapping[str, Any] = field(default_factory=dict)
    full: Mapping[str, Any] = field(default_factory=dict)

    def at(self, size: str) -> Self:
        return replace(self, **{"smoke": {"logs": ("demo",), **self.smoke}, "quick": {}, "full": self.full}[size])

    @property
    def takes_any_model(self) -> bool:
        return all(arm.model is None and arm.recipe is None for arm in self.arms)

    @property
    def compares_arms(self) -> bool:
        return any(arm.label == self.reference for arm in self.arms)

    def among(self, models: Sequence[str]) -> Self:
        """With other models. If the reference was a model that is gone, the first takes its place."""
        kept = self.compares_arms or self.reference in models
        return replace(self, models=models, reference=self.reference if kept else models[0])

    def reference_of(self, model: str, arm: str) -> tuple[str, str]:
        """The model and arm that the given ones are compared with."""
        return (model, self.reference) if self.compares_arms else (self.reference, arm)


@dataclass(frozen=True, kw_only=True)
class Size:
    """How much training each trial gets."""

    note: str
    recipes: Mapping[str, tuple[str, Mapping[str, Any]]]  # By model: a pretraining preset, and changes to it.
    training: Mapping[str, Any] = field(default_factory=dict)  # Applies to the models that have these settings.
    seeds: int = 1
    scored_users: int = 2000  # A log that is cut gives as many pieces as it takes to score this many.
