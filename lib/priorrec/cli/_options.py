"""What the commands share: groups of options, such as LOG and how to read it, and models with changed settings."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from priorrec.config import parse_settings
from priorrec.files import user_path
from priorrec.terminal import printable

if TYPE_CHECKING:
    from priorrec.data.log import Log
    from priorrec.models.base import Recommender

Changes = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change a model's setting. Repeat it for more.")
]
Encoder = Annotated[str | None, Option(help="A sentence-transformers model.  [default: 8-bit MiniLM-L6]")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
SeenPolicy = Annotated[
    str, Option(help="Items a user already had: removed, kept, or auto (removed if under 2% of events are repeats).")
]


@dataclass(frozen=True)
class Running:
    """Keywords of `run_study` and `run_benchmark`."""

    redo: Annotated[bool, Option("--redo", help="Run again what is already stored, and replace it.")] = False
    jobs: Annotated[int, Option("--jobs", "-j", help="Worker processes. They take the machine's GPUs in turn.")] = 1
    backend: Annotated[str, Option(help="Where workers run: local or dask.")] = "local"


@dataclass(frozen=True)
class Cut:
    """Keywords of `Protocol`."""

    split: Annotated[str, Option(help="leave-one-out, temporal or next-basket.")] = "leave-one-out"
    fit_on: Annotated[str, Option(help="train, or train+valid.")] = "train"
    negatives: Annotated[int | None, Option(help="Rank against this many random items, not the catalogue.")] = None
    ties: Annotated[str, Option(help="Events with one timestamp: file (keep their order) or shuffle.")] = "file"
    events: Annotated[str, Option(help="Score the test events, or the valid ones to choose settings.")] = "test"
    cold_share: Annotated[float, Option(help="Cut this share of users to their last three events.")] = 0.0
    seed: Annotated[int, Option(help="Seeds the fits, the negatives and the shuffle.")] = 0


@dataclass(frozen=True)
class LogSource:
    log: Annotated[str, typer.Argument(metavar="LOG", help="A file of events, or a data set's name, such as demo.")]
    items: Annotated[Path | None, Option(help="A file of item text: titles, brands, categories.")] = None
    vectors: Annotated[Path | None, Option(help="A file of your own item vectors, used in place of text.")] = None
    no_text: Annotated[bool, Option("--no-text", help="Give models neither text nor vectors.")] = False
    encoder: Encoder = None
    user_col: Annotated[str | None, Option(help="The user column: its name, or its position from 1.")] = None
    item_col: Annotated[str | None, Option(help="The item column.")] = None
    time_col: Annotated[str | None, Option(help="The time column; 'none' keeps the order of the rows.")] = None
    type_col: Annotated[str | None, Option(help="The column of event types; 'none' treats all events alike.")] = None
    target: Annotated[
        str | None, Option(help="The event types to predict: A,B or all.  [default: purchases, if there are enough]")
    ] = None
    time_format: Annotated[str | None, Option(help="How times are written, as in '%d/%m/%Y %H:%M'.")] = None
    date_order: Annotated[str, Option(help="In 01/02/2024: day-first, month-first, or auto.")] = "auto"
    item_separator: Annotated[str | None, Option(help="What parts several items in one cell, as in ' '.")] = None
    encoding: Annotated[str | None, Option(help="The code page of files that are not Unicode, as in cp1250.")] = None
    no_interest: Annotated[
        str, Option(help="Returns, cancellations, removals and impressions without a click: dropped or kept.")
    ] = "dropped"
    doubles: Annotated[str, Option(help="Rows with one user, item and time: merged or kept.")] = "merged"
    rating_col: Annotated[str | None, Option(help="The column that --min-rating reads.")] = None
    min_rating: Annotated[float | None, Option(help="Drop events rated lower.")] = None
    repeats: Annotated[str, Option(help="A user's later events with the same item: kept or dropped.")] = "kept"
    min_user_events: Annotated[int, Option(help="Drop users with fewer events.")] = 1
    min_item_events: Annotated[int, Option(help="Drop items with fewer events.")] = 1
    core: Annotated[str, Option(help="Apply those two until both hold (iterated), or once (one-pass).")] = "iterated"

    def read(self) -> "Log":
        from priorrec.data.reading import read_log

        return read_log(self.log, **self.options())

    @property
    def changed(self) -> dict[str, Any]:
        defaults = vars(LogSource(self.log))
        return {name: value for name, value in vars(self).items() if value != defaults[name]}

    def options(self) -> dict[str, Any]:
        """The keywords of `read_log` that were changed from their defaults."""
        changed = self.changed
        return changed | {"text": False} if changed.pop("no_text", False) else changed

    def files(self) -> list[Path]:
        """Everything that reading opens."""
        from priorrec.data.reading import data_set_folder

        folder = data_set_folder(self.log)
        own = [Path(self.log)] if folder is None else list(folder.iterdir())
        own += [part for path in own if path.is_dir() for part in path.rglob("*")]
        return [path for path in (*own, self.items, self.vectors) if path is not None]


def make_models(specs: Sequence[str], changes: list[str] | None) -> list["Recommender"]:
    """Each change goes to the models that have such a setting. One that none has is an error."""
    from priorrec.models.registry import make_model

    settings, models = parse_settings(changes or []), [labelled_model(spec) for spec in specs]
    names = [{field.name for field in dataclasses.fields(model.config)} for model in models]
    unknown = settings.keys() - set().union(*names)
    return [
        make_model(model, **{name: value for name, value in settings.items() if name in own | unknown})
        for model, own in zip(models, names, strict=True)
    ]


def labelled_model(spec: str, **settings: Any) -> "Recommender":
    """`LABEL=MODEL`, unless that is a folder's name."""
    from priorrec.models.registry import make_model

    label, equals, model = spec.partition("=")
    if equals and not user_path(spec).exists():
        return make_model(model, label=label, **settings)
    return make_model(spec, **settings)


def say(*remarks: str) -> None:
    for remark in remarks:
        typer.echo(printable(remark), err=True)
