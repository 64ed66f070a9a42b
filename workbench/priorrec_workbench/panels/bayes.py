"""How near MPT comes to the Bayes estimator of a Markov chain."""

from collections.abc import Iterator
from typing import Any

from priorrec.evaluation.bayes import BayesProbe, Losses
from priorrec_workbench import blocks, models
from priorrec_workbench.blocks import Block, Row
from priorrec_workbench.controls import Button, Choice, Control, Settings, Slider
from priorrec_workbench.figures.bayes import loss_by_position, transition_matrix
from priorrec_workbench.panel import Panel
from priorrec_workbench.work import Cached, announce

LIVE_TOKENS = 2048  # What a slider can afford on a CPU.
CAREFUL_CHAINS = 256
ALPHAS = [0.005, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0, 2.0]
LENGTHS = [16, 32, 64, 128, 256, 512, 1024]
MATRICES = {"true": "The true chain", "bayes": "Bayes estimate", "model": "MPT's estimate"}


class BayesPanel(Panel):
    title = "Loss by position"
    about = "The oracle knows the chain. The Bayes estimator only counts what it has read, and no model can beat it."

    def controls(self, settings: Settings) -> Iterator[Control]:
        yield checkpoint_control("mpt")
        trained = chain_probe(settings["checkpoint"]).prior
        hint = f"Small gives each state few successors. Pretraining used {trained.alpha:g}."
        yield Slider("alpha", "Dirichlet α", ALPHAS, default=trained.alpha, hint=hint)
        yield Slider("states", "States", [2, 3, 5, 8, 10, 15, 20, 25, 30, 40, 50, 64], default=trained.states)
        yield Slider("length", "Length", LENGTHS, default=min(256, trained.length))
        wanted = not _losses.holds(*_key(settings, CAREFUL_CHAINS))
        yield Button("measure", f"Measure on {CAREFUL_CHAINS} chains", primary=True, enabled=wanted, action=_measure)

    def draw(self, settings: Settings) -> Iterator[Block]:
        careful = _losses.holds(*_key(settings, CAREFUL_CHAINS))
        chains = CAREFUL_CHAINS if careful else max(2, LIVE_TOKENS // settings["length"])
        losses = _losses(*_key(settings, chains))
        mean = losses.summary()
        yield blocks.tiles(
            {
                "MPT": (f"{mean['loss']:.3f}", "nats"),
                "Bayes limit": (f"{mean['bayes']:.3f}", "nats"),
                "Oracle": (f"{mean['oracle']:.3f}", "nats"),
                "Bayes gap": (f"{mean['gap']:.3f}", f"standard error {mean['gap_error']:.3f}"),
            }
        )
        yield loss_by_position(losses.by_position())
        description = chain_probe(settings["checkpoint"]).description
        yield blocks.note(
            f"Expected loss under the true chain, over {chains} held-out chains. "
            f"Pretrained on {description['seen']:,} tokens."
        )
        yield probe_code(
            settings["checkpoint"], "losses", ".by_position()", chains=chains, expected=True, **_prior(settings)
        )


class MatrixPanel(Panel):
    title = "Learning one chain in context"
    about = "A row fills in when its state is first visited. MPT's row is what it predicted at its last visit there."

    def controls(self, settings: Settings) -> Iterator[Control]:
        stops = [1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024]
        yield Slider("context", "States read so far", stops, default=256)
        yield Slider("seed", "Chain", range(20), default=0)

    def draw(self, settings: Settings) -> Iterator[Block]:
        prior = _prior(settings) | {"length": LENGTHS[-1]}
        matrices = chain_probe(settings["checkpoint"]).matrices(settings["context"], settings["seed"], **prior)
        yield Row(*(transition_matrix(title, matrices[name]) for name, title in MATRICES.items()))
        yield blocks.note("The shade is the probability of the next state, from 0 (pale) to 1 (dark).")


def checkpoint_control(family: str) -> Choice:
    return Choice("checkpoint", "Checkpoint", {"Shipped": family} | {name: name for name in models.checkpoints(family)})


def chain_probe(label: str) -> BayesProbe:
    return _probe(None if label == "mpt" else models.spec_of(label), models.stamp_of(label))


def probe_code(label: str, method: str, ending: str = "", **arguments: Any) -> Block:
    folder = "" if label == "mpt" else repr(models.spec_of(label))
    given = ", ".join(f"{name}={value}" for name, value in arguments.items())
    call = f"BayesProbe({folder}).{method}({given}){ending}"
    return blocks.python("from priorrec.evaluation.bayes import BayesProbe", call)


def _prior(settings: Settings) -> dict[str, Any]:
    return {name: settings[name] for name in ("alpha", "states", "length")}


def _key(settings: Settings, chains: int) -> tuple[Any, ...]:
    return chain_probe(settings["checkpoint"]), chains, *_prior(settings).items()


def _measure(settings: Settings) -> None:
    announce(f"Reading {CAREFUL_CHAINS} chains")
    _losses(*_key(settings, CAREFUL_CHAINS))


def _read_chains(probe: BayesProbe, chains: int, *prior: tuple[str, Any]) -> Losses:
    return probe.losses(chains, expected=True, **dict(prior))


_losses = Cached(_read_chains, size=64)
_probe = Cached(lambda folder, stamp: BayesProbe(folder))
