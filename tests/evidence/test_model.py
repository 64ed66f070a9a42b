import shutil

import numpy as np
import pytest

import priorrec as pr
from priorrec.data.splits import split_log
from priorrec.models.checkpoint import SHIPPED, load_checkpoint, weights_of
from priorrec.training.evidence_task import EvidenceTask
from small_logs import log_of, log_of_lists, ring_events, ring_vectors


def ndcg(log, *models, **protocol):
    return pr.evaluate(log, list(models), **protocol).to_frame()["ndcg@10"].tolist()


@pytest.fixture(scope="module")
def ring():
    return pr.EvidencePFN().fit(log_of(ring_events(), ring_vectors()))


def test_every_variant_beats_counting_on_the_demo_shop():
    log = pr.read_log("demo", text=False)
    markov, *variants = ndcg(log, "markov", "evidence", "evidence-zero", "evidence-linear", "evidence-scratch")
    assert min(variants) > markov


def test_one_event_is_enough_to_find_the_next_step(ring):
    firsts = [ring.recommend(history=[f"i{place}"], k=1)["item_id"][0] for place in range(60)]
    assert np.mean([item == f"i{(place + 1) % 60}" for place, item in enumerate(firsts)]) > 0.9


def test_an_item_with_content_and_no_events_is_recommended_and_can_be_a_history(ring):
    def rank_of_cold(history):
        return ring.recommend(history=history, k=60).set_index("item_id")["rank"]["cold"]

    assert rank_of_cold(["i58", "i59"]) < 15 < rank_of_cold(["i28", "i29"])
    assert set(ring.recommend(history=["cold"], k=3)["item_id"]) <= {"i59", "i0", "i1", "i2", "i3", "i4"}


@pytest.mark.parametrize("name", ["evidence", "evidence-zero"])
def test_users_who_come_back_to_their_own_items_are_offered_them(name):
    rng = np.random.default_rng(0)
    log = log_of_lists(*([f"i{item}" for item in rng.choice(rng.choice(300, 3), 12)] for _ in range(300)))
    assert pr.evaluate(log, name).results[0]["metrics"]["hr@5"] > 0.9


def changing_fashion():
    """Users come for a while and take what is in fashion then; the fashion moves on by one item a day."""
    rng = np.random.default_rng(0)
    days = np.sort(rng.integers(200, size=(2500, 1)) + rng.integers(-30, 30, size=(2500, 5))).tolist()
    return log_of(
        [
            (f"u{user}", f"i{day + rng.integers(-9, 1)}", day)
            for user, row in enumerate(days)
            for day in row
            if 10 <= day < 200
        ]
    )


def test_the_later_horizon_offers_what_is_current_to_users_of_long_ago():
    def typical_item(horizon):
        model = pr.EvidencePFN(horizon=horizon).fit(changing_fashion())
        return model.recommend(history=["i40", "i45"], k=5)["item_id"].str[1:].astype(int).median()

    assert typical_item("next") < 80 and typical_item("later") > 170


def test_the_horizon_follows_the_validation_events():
    def horizon(split):
        parts = split_log(changing_fashion(), split)
        return pr.EvidencePFN(calibration="none").fit(parts.train, parts.valid).notes.get("horizon")

    assert (horizon("temporal"), horizon("leave-one-out")) == ("later", None)
    with pytest.raises(pr.InputError, match="needs timestamps"):
        pr.EvidencePFN(horizon="later").fit(log_of_lists("ab", "bc"))


def test_a_log_of_one_moment_has_no_later_examples():
    log = log_of([(f"u{user}", item, 5) for user in range(9) for item in "abc"])
    assert pr.EvidencePFN(horizon="later").fit(log).notes["calibration_queries"] == 0


def test_renaming_the_items_changes_nothing_beyond_noise():
    events = pr.read_log("demo", text=False).to_frame()
    renamed = events.assign(item_id=events["item_id"].factorize()[0])
    assert ndcg(pr.read_log(renamed), "evidence") == pytest.approx(ndcg(pr.read_log(events), "evidence"), abs=0.01)


def test_the_unit_and_origin_of_time_do_not_matter():
    in_seconds = pr.EvidencePFN().fit(log_of(ring_events())).recommend()
    shifted = [(user, item, 10**15 + 1000 * time) for user, item, time in ring_events()]
    np.testing.assert_allclose(
        pr.EvidencePFN().fit(log_of(shifted)).recommend()["score"], in_seconds["score"], atol=1e-2
    )


def test_fitting_changes_no_weight(ring):
    _, shipped = load_checkpoint("evidence")
    assert all(np.array_equal(shipped[name], array) for name, array in weights_of(ring._scorer.network).items())


def test_explain_names_the_history_item_and_the_channel(ring):
    reasons = ring.explain("i21", history=["i45", "i20"]).groupby("kind").head(3)
    assert reasons.query("kind == 'history'")["name"].iloc[0] == "i20"
    assert "order" in reasons.query("kind == 'channel'")["name"].tolist()


def test_a_hidden_channel_group_contributes_nothing():
    model = pr.EvidencePFN(without="order, peers").fit(log_of(ring_events()))
    reasons = model.explain("i21", history=["i20"]).set_index("name")["contribution"]
    assert reasons[["order", "peers"]].abs().max() < 1e-5 < abs(reasons["together"])
    with pytest.raises(pr.InputError, match="Unknown channel group 'colour'"):
        pr.EvidencePFN(without="colour").fit(model.log)


def test_a_log_of_single_events_falls_back_on_the_network():
    model = pr.EvidencePFN().fit(log_of_lists("a", "a", "a", "b", "c"))
    assert model.notes["calibration_queries"] == 0
    assert model.recommend(history=["b"])["item_id"].tolist() == ["a", "c"]


def test_content_that_is_the_same_for_every_item_counts_as_none():
    alike = log_of(ring_events(), {f"i{place}": [1.0, 2.0] for place in range(60)})
    assert pr.EvidencePFN().fit(alike).recommend().equals(pr.EvidencePFN().fit(log_of(ring_events())).recommend())


def test_a_job_too_large_for_memory_is_refused_with_a_remedy(ring, monkeypatch):
    monkeypatch.setenv("PRIORREC_MEMORY_GB", "0.0001")
    with pytest.raises(pr.InputError, match="--min-item-events"):
        pr.EvidencePFN().fit(ring.log)


def test_a_damaged_checkpoint_is_named(ring, tmp_path):
    weights = next(shutil.copytree(SHIPPED / "evidence", tmp_path / "copy").glob("*.safetensors"))
    weights.write_bytes(weights.read_bytes()[:-1] + b"?")
    with pytest.raises(pr.InputError, match="damaged"):
        pr.make_model(tmp_path / "copy").fit(ring.log)


def test_the_shipped_checkpoint_is_the_default_recipe_run_to_its_end():
    meta, _ = load_checkpoint("evidence")
    assert meta["recipe"] == EvidenceTask.presets[EvidenceTask.default_preset].to_dict()
    assert meta["step"] == meta["recipe"]["train"]["steps"]


def test_a_real_log_beats_the_best_published_figure(real_data):
    assert ndcg(pr.read_log("lastfm"), "evidence")[0] > 0.056
