import numpy as np
import pytest
from typer.testing import CliRunner

from priorrec import InputError, evaluate, make_model, read_log, run_study
from priorrec.cli import app
from priorrec.studies import runner
from priorrec.studies.design import Arm, Study
from priorrec.studies.frames import study_frame, study_summaries
from priorrec.studies.registry import SIZES, STUDIES
from priorrec.studies.trial import Trial
from priorrec.studies.variations import cut_log

MODELS = ["markov", "pop"]


@pytest.fixture(scope="module")
def demo():
    return read_log("demo")


@pytest.fixture
def fits(monkeypatch):
    """The groups of trials that were really run."""
    groups, run_trials = [], runner.run_trials
    monkeypatch.setattr(runner, "run_trials", lambda trials: (run_trials(trials), groups.append(trials)))
    return groups


def headline(rows):
    return rows[rows["metric"] == "ndcg@10"].set_index(["series", "arm"])


def test_a_first_order_chain_notices_only_the_shuffle_that_moves_the_last_item(tmp_path, fits):
    rows = headline(run_study("shuffles", tmp_path, "smoke", models=MODELS))
    assert (rows.loc["pop", "difference"].dropna() == 0).all()
    assert rows.loc[("markov", "all but the last"), "difference"] == 0
    assert rows.loc[("markov", "all"), "difference_high"] < -0.1
    assert [len(group) for group in fits] == [3, 3]


def test_figures_and_paired_differences_match_the_evaluator(demo, tmp_path):
    rows = headline(run_study("sampling", tmp_path, "smoke", models=MODELS))
    markov, pop = evaluate(demo.without_text(), MODELS, negatives=99).results
    assert rows.loc[("markov", "99"), "reference"]
    assert rows.loc[("markov", "99"), "value"] == pytest.approx(markov["metrics"]["ndcg@10"], abs=1e-4)
    ours = rows.loc[("pop", "99"), ["difference", "difference_low", "difference_high"]].tolist()
    theirs = pop["difference"]
    assert ours == pytest.approx([theirs["metrics"]["ndcg@10"], *theirs["ci95"]["ndcg@10"]], abs=0.003)


def test_trials_on_other_users_get_no_paired_difference(demo, tmp_path, monkeypatch):
    arms = [Arm("all"), Arm("few", users=300)]
    study = Study(question="?", factor="users", models=["pop"], arms=arms, reference="all", logs=["demo"])
    monkeypatch.setitem(STUDIES, "cut", study)
    few = headline(run_study("cut", tmp_path)).loc[("pop", "few")]
    pieces = cut_log(demo, 300, SIZES["quick"].scored_users, 0)
    assert len(pieces) == 6
    assert few["users"] == sum(evaluate(piece, "pop").protocol["users_scored"] for piece in pieces)
    assert np.isnan(few["difference"])


def test_an_interrupted_study_keeps_what_is_done_and_ends_as_an_unbroken_one(tmp_path, fits, monkeypatch):
    def stop(line):
        if "pop" in line:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_study("sampling", tmp_path / "broken", "smoke", models=[*MODELS, "ease"], report=stop)
    assert study_summaries(tmp_path / "broken")[["status", "done", "trials"]].to_numpy().tolist() == [["partial", 3, 9]]
    fits.clear()
    resumed = run_study("sampling", tmp_path / "broken", "smoke", models=[*MODELS, "ease"])
    assert [group[0].series for group in fits] == ["ease"]
    whole = run_study("sampling", tmp_path / "whole", "smoke", models=[*MODELS, "ease"])
    assert resumed.drop(columns="seconds").equals(whole.drop(columns="seconds"))


def test_studies_share_trials_but_not_across_data_or_events(demo, tmp_path, fits):
    run_study("ties", tmp_path, "smoke", models="markov")
    run_study("split", tmp_path, "smoke", models="markov")
    assert [group[0].arm.label for group in fits] == ["file", "shuffle", "temporal"]
    run_study("ties", tmp_path, "smoke", models="markov", events="valid")
    run_study("ties", tmp_path, "smoke", demo.with_histories(demo.histories.take(slice(0, 500))), models="markov")
    run_study("split", tmp_path, "smoke", models="markov", redo=True)
    assert len(fits) == 9
    assert set(study_frame("ties", tmp_path)["size"]) == {"smoke", "smoke-valid"}


def test_arms_pretrain_their_own_networks_once(demo, tmp_path):
    log = demo.with_histories(demo.histories.take(slice(0, 100)))
    states = run_study("mpt-states", tmp_path, "smoke", log)
    bayes = states[states["metric"] == "bayes"].set_index("arm")["value"]
    assert bayes["5"] < bayes["10"] < np.log(10)
    assert headline(states)["value"].nunique() == 2
    run_study("mpt-width", tmp_path, "smoke", log)
    assert len(list(tmp_path.glob("cache/pretraining/*"))) == 3
    assert str(tmp_path) not in (tmp_path / "mpt-width" / "demo.smoke.json").read_text()


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", STUDIES)
def test_every_declared_arm_is_valid_and_differs_from_the_others(demo, tmp_path, name, size):
    study = STUDIES[name].at(size)
    trials = [
        Trial.plan(study, model, arm, demo, SIZES[size], tmp_path) for model in study.models for arm in study.arms
    ]
    assert len({trial.folder for trial in trials}) == len(trials) > 1
    places = {(trial.series, trial.arm.label) for trial in trials}
    assert {study.reference_of(*place) for place in places} < places


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "shufles"}, "Unknown study"),
        ({"name": "ties", "size": "huge"}, "Unknown size"),
        ({"name": "ties", "size": "smoke", "jobs": 0}, "at least 1"),
        ({"name": "ties", "size": "smoke", "backend": "spark"}, "backend is .spark"),
        ({"name": "ties", "size": "smoke", "models": ["pop", "pop"]}, "same name"),
        ({"name": "mpt-alpha", "models": ["pop"]}, "its own models"),
        ({"name": "srpfn-examples", "size": "smoke", "models": ["pop"]}, "Unknown setting 'examples'"),
    ],
)
def test_bad_requests_are_refused_before_anything_is_written(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        run_study(out=tmp_path, **arguments)
    assert not list(tmp_path.iterdir())


def test_the_command_runs_on_a_user_s_file_and_writes_only_under_runs(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    demo.to_frame().to_csv("orders.csv", index=False)
    result = CliRunner().invoke(app, ["study", "ties", "--log", "orders.csv", "-m", "markov"], catch_exceptions=False)
    assert "| markov | shuffle |" in result.stdout
    assert len(list(tmp_path.glob("runs/studies/ties/orders*.quick.json"))) == 1
    assert all(name in CliRunner().invoke(app, ["study"]).stdout for name in STUDIES)


def test_a_protocol_s_seed_reaches_the_model_as_it_does_in_the_evaluator(demo, tmp_path, monkeypatch):
    arms = [Arm("3", {"rank": 8}, protocol={"seed": 3})]
    study = Study(question="?", factor="seed", models=["svd"], arms=arms, reference="3", logs=["demo"])
    monkeypatch.setitem(STUDIES, "seed", study)
    expected = evaluate(demo.without_text(), make_model("svd", rank=8), seed=3).results[0]["metrics"]["ndcg@10"]
    assert headline(run_study("seed", tmp_path))["value"].item() == pytest.approx(expected, rel=1e-4)
