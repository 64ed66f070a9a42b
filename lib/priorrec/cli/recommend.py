"""`priorrec recommend`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Option, TyperException

from priorrec.cli._options import Changes, LogSource, SeenPolicy, make_models, reads_log, say
from priorrec.cli._questions import HorizonName
from priorrec.errors import InputError
from priorrec.files import user_path

if TYPE_CHECKING:
    from priorrec.data.log import Log
    from priorrec.models.horizon import Horizon
    from priorrec.models.ranking import Seen


@reads_log
def recommend(
    source: LogSource | None,
    spec: Annotated[
        str, Option("--model", "-m", help="A name, a checkpoint, or a folder from --save.")
    ] = "new:evidence",
    changes: Changes = None,
    k: Annotated[int, Option("-k", "--k", help="Items for each user.")] = 10,
    users: Annotated[list[str] | None, Option("--user", help="Only these users: A,B or the option repeated.")] = None,
    history: Annotated[list[str] | None, Option(help="For someone new who had these items, oldest first.")] = None,
    seen: SeenPolicy = "auto",
    horizon: HorizonName = "auto",
    only: Annotated[Path | None, Option(help="A list of the items that may be recommended.")] = None,
    exclude: Annotated[Path | None, Option(help="A list of items never to recommend.")] = None,
    titles: Annotated[bool, Option("--titles", help="Add a column of item titles.")] = False,
    output: Annotated[Path | None, Option("--output", "-o", help="A .csv, .tsv or .parquet file.")] = None,
    save: Annotated[Path | None, Option(help="Store the fitted model in this folder.")] = None,
) -> None:
    """Write each user's best next items as CSV: user_id, item_id, score, rank.

    With a model from --save, LOG may be left out: the model then answers from the log that it was fitted on.
    """
    from priorrec.data.export import check_output, with_titles, write_table
    from priorrec.models import queries
    from priorrec.models.horizon import MEANINGS, check_horizon
    from priorrec.models.ranking import check_k, check_list_size, resolve_seen
    from priorrec.models.registry import is_saved_model, load
    from priorrec.storage import check_folder

    check_k(k)
    fitted = is_saved_model(spec)
    if source is None and not fitted:
        raise TyperException("Missing argument 'LOG'. Only a model from --save needs none")
    if fitted and changes:
        raise InputError(f"{spec} is already fitted, so --set cannot change it. Give the model's name to fit anew.")
    check_output(output, [*(source.files() if source else ()), spec if fitted else None, only, exclude])
    if save is not None:
        check_folder(save, "model.json")
        if output is not None and user_path(save).resolve() == user_path(output).resolve():
            raise InputError(f"--save and -o both name {save}. Give each a path of its own.")
    model = load(spec) if fitted else make_models([spec], changes)[0]
    log = source.read() if source else model.log
    known = model.log if fitted else log
    remarks = _remarks(log, known) if source else []

    # All that can be wrong with the question is found before the fit, which is the slow part.
    question: dict[str, Any] = {
        "users": _split_ids(users, lambda name: log.user_positions(name)[0] >= 0),
        "history": _split_ids(history, lambda name: known.catalog.positions(name)[0] >= 0) or (log if fitted else None),
    }
    check_list_size(len(queries.find_histories(known, **question)[0]), min(k, known.n_items))
    lists = {"only": _item_list(only, known, remarks), "exclude": _item_list(exclude, known, remarks)}
    queries.allowed_items(known, **lists)
    policy = resolve_seen(cast("Seen", seen), known)
    check_horizon(cast("Horizon", horizon), known)
    reason = f" (auto: {known.histories.target_repeat_share:.1%} of events are repeats)" if seen == "auto" else ""

    if not fitted:
        model.fit(log)
    if save is not None:
        model.save(save)
    frame = model.recommend(k=k, seen=policy, horizon=cast("Horizon", horizon), **question, **lists)
    answered = frame.attrs["horizon"]
    if titles:
        frame = with_titles(frame, log.catalog if known.catalog.titles is None else known.catalog)
    write_table(frame, output)
    say(*remarks, f"Seen items are {policy}{reason}.", f"Horizon {answered}: the lists are for {MEANINGS[answered]}.")


def _remarks(log: "Log", known: "Log") -> list[str]:
    """How `log` was read, and what a model that was fitted on `known` must pass over."""
    from priorrec.data.reading import reading_remarks

    unknown = 0 if log is known else int(log.item_counts[known.catalog.positions(log.catalog.ids) < 0].sum())
    if unknown == log.n_events:
        raise InputError("The saved model knows none of this log's items. Give the model's name to fit anew.")
    passed = [f"Passed over {unknown:,} events with items that the saved model does not know."] if unknown else []
    return reading_remarks(log) + passed


def _split_ids(given: list[str] | None, exists: Callable[[str], bool]) -> list[str] | None:
    """Commas separate ids, except in an id that has them."""
    return [part.strip() for text in given or [] for part in ([text] if exists(text) else text.split(","))] or None


def _item_list(path: Path | None, log: "Log", remarks: list[str]) -> list[str] | None:
    from priorrec.data.items import read_item_list

    if path is None:
        return None
    ids = read_item_list(path, log)
    if unknown := int((log.catalog.positions(ids) < 0).sum()):
        remarks.append(f"Passed over {unknown:,} of the {len(ids):,} ids in {path}, which are not items of the log.")
    return ids
