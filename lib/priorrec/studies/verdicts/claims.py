"""What each paper claims, and which stored results bear on it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from priorrec.studies.declared import mpt, srpfn
from priorrec.studies.verdicts.measures import Benchmark, Trials, bayes_gap, skew_of_logs
from priorrec.studies.verdicts.rule import Case, Expectation

SMALL_LANGUAGE_MODEL = "EleutherAI/pythia-14m"
STAND_INS = "Far smaller backbones stand in for the rivals' own."


@dataclass(frozen=True)
class Claim:
    text: str
    where: str  # In the paper.
    measure: str = ""  # What the cases' figures are.
    cases: Sequence[Case] = ()
    command: str = ""
    expectation: Expectation = "gain"
    obstacle: str = ""  # Why the cases cannot stand for the paper's experiment.
    note: str = ""
    quoted: str = ""  # The paper's figure, where no case can show it.


def _benchmark_command(table: Benchmark, *models: str, text: str) -> str:
    named = " ".join(f"-m {model}" for model in models)
    return f"priorrec benchmark {' '.join(table.logs)} -p {table.protocol} --text {text} {named}"


def _reversed(cases: Iterable[Case]) -> list[Case]:
    return [replace(case, ours=-case.ours, name=case.name.partition(":")[0]) for case in cases]


def srpfn_claims() -> Iterator[Claim]:
    table, trials = Benchmark("SR-PFN", "srpfn", "negatives-19", "hr@1", srpfn.PAPER_LOGS), Trials("srpfn", "hr@1")
    lead, paired = "Lead in HR@1 among 19 negatives, not paired", "Difference in HR@1 among 19 negatives, paired"
    against_sasrec = _benchmark_command(table, "srpfn", "sasrec", text="without")
    older = {"fpmc": "FPMC", "gru4rec": "GRU4Rec", "nextitnet": "NextItNet", "caser": "Caser"}
    yield Claim(
        "Pretrained on synthetic logs alone, it ranks real ones without training",
        "Section 5.1",
        lead,
        [*table.leads("srpfn", "pop"), *table.leads("srpfn", "svd")],
        _benchmark_command(table, "srpfn", "pop", "svd", text="without"),
        note="The paper has neither control. svd is the sum of u·i and r·c. "
        "The shipped checkpoint departs from the paper in its prior, its inputs and its choice of examples.",
    )
    yield Claim(
        "It reaches the accuracy of its main table",
        "Table 1",
        "HR@1 among 19 negatives",
        [*table.figures("srpfn", "SR-PFN")],
        _benchmark_command(table, "srpfn", text="without"),
        "figure",
        obstacle="Our cuts of the logs are not the paper's.",
    )
    yield Claim(
        "It beats a trained SASRec",
        "Table 1",
        lead,
        [*table.leads("srpfn", "sasrec", ("SR-PFN", "SASRec"))],
        against_sasrec,
        note="Our sasrec is trained with a softmax over all items; the paper does not give its loss.",
    )
    yield Claim(
        "It beats FPMC, GRU4Rec, NextItNet and Caser",
        "Table 1",
        lead,
        [case for rival, name in older.items() for case in table.leads("srpfn", rival, ("SR-PFN", name))],
        _benchmark_command(table, "srpfn", *older, text="without"),
        quoted=table.quoted_leads("SR-PFN", *older.values()),
    )
    yield Claim(
        "It beats CTRL and LLM-SRec",
        "Table 1",
        lead,
        [
            *table.leads("srpfn", "ctrl + text (all-MiniLM-L6-v2)", ("SR-PFN", "CTRL")),
            *table.leads("srpfn", "llm-srec + text (pythia-14m)", ("SR-PFN", "LLM-SRec")),
        ],
        _benchmark_command(table, "srpfn", "ctrl", "llm-srec", text="with"),
        obstacle=STAND_INS,
        quoted=table.quoted_leads("SR-PFN", "CTRL", "LLM-SRec"),
    )
    yield Claim(
        "It beats SASRec for cold users",
        "Figure 6",
        lead,
        [*table.slice_leads("srpfn", "sasrec", "history 1-4", "scientific")],
        against_sasrec,
        obstacle="The paper's cold users have three events, and no stored run cuts histories that short.",
    )
    yield Claim(
        "It beats SASRec on tail items",
        "Figure 6",
        lead,
        [*table.slice_leads("srpfn", "sasrec", "tail targets", "scientific")],
        against_sasrec,
    )
    yield Claim(
        "Four examples are better than none",
        "Table 10",
        paired,
        [*trials.losses("srpfn-examples", "srpfn", ["0"], "4")],
        "priorrec study srpfn-examples",
        note="The paper's own gain is large on one log of three. Ours comes from examples that are chosen by the "
        "query's candidates, which the paper's are not.",
    )
    yield Claim(
        "Eight examples are worse than four",
        "Table 10",
        paired,
        [*trials.losses("srpfn-examples", "srpfn", ["8"], "4")],
        "priorrec study srpfn-examples",
    )
    yield Claim(
        "A higher SVD rank helps",
        "Table 9",
        "Gain in HR@1 among 19 negatives from rank 64 to rank 256, paired",
        _reversed(trials.losses("srpfn-rank", "srpfn", ["256"], "64")),
        "priorrec study srpfn-rank",
        obstacle="The paper's ranks begin where ours end.",
        quoted="gains of .0018 to .0322 from rank 256 to rank 1,024",
    )
    yield Claim(
        "The block mask and the gates help",
        "Sections 4.2 and 4.3",
        paired,
        [*trials.losses("srpfn-parts", "srpfn", ["no block mask", "no gate"], "whole")],
        "priorrec study srpfn-parts",
        note="The paper has no such ablation.",
    )
    yield Claim(
        "The prior covers the skew of real logs",
        "Figure 2",
        "The log's statistic; in brackets, the lowest and the highest among worlds from the paper's ranges",
        [*skew_of_logs(table.logs)],
        "python benchmarks/prior_statistics.py",
        "inside",
    )
    yield Claim(
        "It answers several times faster than LLM-SRec",
        "Table 2",
        obstacle="Our llm-srec has 14 million parameters where the paper's has billions.",
        quoted="126 queries a second against 19",
    )


def mpt_claims() -> Iterator[Claim]:
    table, trials = Benchmark("MPT", "mpt", "default", "ndcg@10", mpt.PAPER_LOGS), Trials("mpt", "ndcg@10")
    lead, paired = "Lead in NDCG@10, not paired", "Difference in NDCG@10, paired"
    growth = "Lead in NDCG@10 on a tenth of the users, less the lead on all"
    own, older = "mpt + text", {"gru4rec": "GRU4Rec", "sasrec-bce": "SASRec", "fmlp": "FMLPRec", "hstu": "HSTU"}
    small = Benchmark("MPT", "mpt", "default", "ndcg@10", ("scientific", *mpt.PAPER_LOGS))
    on_text = {
        "unisrec + text (all-MiniLM-L6-v2)": "UniSRec",
        "recformer + text (bert_uncased_L-2_H-128_A-2)": "RecFormer",
        "e4srec (pythia-14m)": "E4SRec",
    }

    def shuffled(arm: str, *models: str) -> list[Case]:
        return [*chain.from_iterable(trials.losses("shuffles", model, [arm], "none") for model in models)]

    def sweep(text: str, where: str, study: str, arms: Sequence[str], reference: str, note: str = "") -> Claim:
        cases = [*trials.losses(study, "mpt", arms, reference)]
        return Claim(text, where, paired, cases, f"priorrec study {study}", note=note)

    for names, models in {"SASRec and HSTU lose": ("sasrec", "hstu"), "GRU4Rec loses": ("gru4rec",)}.items():
        yield Claim(
            f"{names} nothing when all but the last item is shuffled",
            "Figure 1",
            paired,
            shuffled("all but the last", *models),
            "priorrec study shuffles",
            "level",
        )
    yield Claim(
        "All three lose when the last item is shuffled too",
        "Figure 1",
        paired,
        shuffled("all", "sasrec", "hstu", "gru4rec"),
        "priorrec study shuffles",
    )
    yield Claim(
        "Four layers nearly reach the Bayes limit",
        "Section 4.2",
        "The model's loss less the Bayes estimator's, in nats; the interval is over chains",
        [*bayes_gap()],
        "python benchmarks/mpt_bayes_gap.py",
        "level",
    )
    yield Claim(
        "It reaches the accuracy of its main table",
        "Table 2",
        "NDCG@10",
        [*table.figures(own, "MPT")],
        _benchmark_command(table, "mpt", text="with"),
        "figure",
        note="Our text encoder is smaller than the paper's, though sentence-t5-base did no better on beauty. Our copy "
        "of sports has key phrases for titles.",
    )
    yield Claim(
        "It beats SASRec+",
        "Table 2",
        lead,
        [*table.leads(own, "sasrec", ("MPT", "SASRec+"))],
        _benchmark_command(table, "mpt", "sasrec", text="with"),
        note="As in the paper, only MPT reads the items' text.",
    )
    yield Claim(
        "It is far ahead of GRU4Rec, SASRec, FMLPRec and HSTU",
        "Table 2",
        lead,
        [case for rival, name in older.items() for case in table.leads(own, rival, ("MPT", name))],
        _benchmark_command(table, "mpt", *older, text="with"),
        note="Only the rivals and logs listed have been run. Our gru4rec is far stronger than the paper's.",
    )
    yield Claim(
        "It beats UniSRec, RecFormer and E4SRec",
        "Table 2",
        lead,
        [case for rival, name in on_text.items() for case in small.leads(own, rival, ("MPT", name))],
        _benchmark_command(small, "mpt", "unisrec", "recformer", "e4srec", text="with"),
        obstacle=STAND_INS,
        quoted=table.quoted_leads("MPT", "UniSRec", "RecFormer", "E4SRec"),
    )
    yield Claim(
        "It beats a language model under the same adaptor",
        "Table 2",
        "Lead in NDCG@10; paired on scientific only",
        [
            *table.leads(own, "lm + text (pythia-14m)", ("MPT", "Qwen2.5")),
            *trials.losses("mpt-backbones", "mpt", [SMALL_LANGUAGE_MODEL], "Markovian"),
        ],
        f"{_benchmark_command(table, 'lm', text='with')} --set backbone={SMALL_LANGUAGE_MODEL} "
        "&& priorrec study mpt-backbones",
        obstacle="A far smaller language model stands in for Qwen2.5-7B.",
        quoted=table.quoted_leads("MPT", "Qwen2.5"),
    )
    yield Claim(
        "LoRA adds nothing to the adaptor",
        "Table 2",
        "Gain in NDCG@10 from LoRA; paired on scientific only",
        [
            *table.leads("mpt-lora + text", own, ("MPT + LoRA", "MPT")),
            *_reversed(trials.losses("mpt-backbones", "mpt", ["Markovian with LoRA"], "Markovian")),
        ],
        f"{_benchmark_command(table, 'mpt', 'mpt-lora', text='with')} && priorrec study mpt-backbones",
        "no gain",
    )
    yield Claim(
        "Its accuracy comes from Markovian pretraining",
        "Section 4.1",
        "Lead in NDCG@10 over a frozen random backbone; paired on scientific only",
        [*table.leads(own, "mpt-random + text"), *trials.losses("mpt-backbones", "mpt", ["random"], "Markovian")],
        f"{_benchmark_command(table, 'mpt', 'mpt-random', text='with')} && priorrec study mpt-backbones",
        note="The paper lacks this control. Both have the rate tuned for mpt, which the study mpt-rates finds too high "
        "for a random backbone.",
    )
    yield Claim(
        "Pretraining beats a random backbone that has its own learning rate",
        "Section 4.1",
        paired,
        [*trials.losses("mpt-pretraining", "mpt", ["random"], "Markovian")],
        "priorrec study mpt-pretraining",
        note="Fitted on a tenth of the users, with a narrow adaptor.",
    )
    yield sweep(
        "More pretraining helps", "Figure 3", "mpt-tokens", ["0.001", "0.1"], "1", "Arms are shares of the budget."
    )
    yield sweep("A wider backbone helps", "Figure 4", "mpt-width", ["32"], "64", "The item vectors widen with it.")
    yield sweep("A Dirichlet α near 0.05 is best", "Figure 6", "mpt-alpha", ["0.01", "0.2", "1"], "0.05")
    yield sweep("About 30 states are best", "Figure 6", "mpt-states", ["5", "15", "60"], "30")
    yield Claim(
        "It needs less data than a model trained from nothing",
        "Figure 7",
        growth,
        [*trials.growth_of_lead("mpt-data", "sasrec", "0.1", "1")],
        "priorrec study mpt-data",
        note="Only MPT reads the items' text.",
    )
    yield Claim(
        "It needs less data because of its pretraining",
        "Appendix C",
        growth,
        [*trials.growth_of_lead("mpt-data", "mpt-random", "0.1", "1")],
        "priorrec study mpt-data",
    )
    yield Claim(
        "Its attention varies by layer, and a language model's does not",
        "Figure 5",
        obstacle="The paper shows one case and defines no measure. The Attention page draws ours.",
    )
    yield Claim(
        "It answers about as fast as the traditional models",
        "Table 4",
        obstacle="The stored timings are single runs on differing hardware.",
        quoted="an inference time of 1.55 on Beauty, against SASRec's 1.20",
    )


def all_claims() -> dict[str, list[Claim]]:
    return {"SR-PFN": [*srpfn_claims()], "MPT": [*mpt_claims()]}
