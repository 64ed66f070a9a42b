"""The next-item trainer: packing, gradients, validation and stopping."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

import priorrec as pr
from priorrec.data.histories import Histories
from priorrec.data.splits import hold_out_last, split_log
from priorrec.devices import seeded
from priorrec.models.baselines.layers import Dropout
from priorrec.models.metrics import validation_ndcg
from priorrec.models.next_item import losses
from priorrec.models.next_item.network import NextItemNetwork
from priorrec.models.next_item.packing import cut, pack
from priorrec.models.next_item.sampling import sample_rivals
from priorrec.models.next_item.stopping import Validator
from priorrec.models.next_item.trainer import Trainer
from small_logs import log_of, log_of_lists, ring_events

CPU = torch.device("cpu")
TRAINED = ("sasrec", "sasrec-bce", "gru4rec", "hstu", "fmlp", "caser", "nextitnet", "fpmc")
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
lists = st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=12), min_size=1, max_size=15)


def small(name="fpmc", **settings):
    return pr.make_model(name, **{"width": 16, "max_length": 8, "learning_rate": 0.02, "device": "cpu"} | settings)


@pytest.fixture(scope="module")
def split():
    return split_log(log_of(ring_events()))


@given(lists)
def test_an_event_sees_exactly_its_own_past(rows):
    histories = Histories.from_lists(rows)
    batch, slots = pack(histories, CPU)
    length = batch.items.shape[1]
    windows, present = batch.windows(torch.from_numpy(slots), 3)
    pasts = [row[: at + 1] for row in rows for at in range(len(row))]
    for event, (slot, past) in enumerate(zip(slots, pasts, strict=True)):
        row, column = divmod(slot, length)
        assert batch.items[row][batch.visible[row, 0, column]].tolist() == past
        assert windows[event][present[event]].tolist() == past[-3:]


@given(lists, st.integers(1, 5))
def test_cutting_keeps_every_event_and_the_latest_piece_whole(rows, limit):
    pieces = cut(Histories.from_lengths(np.array([len(row) for row in rows]), np.concatenate(rows)), limit)
    expected = [
        (user, row[max(stop - limit, 0) : stop])
        for user, row in enumerate(rows)
        for stop in reversed(range(len(row), 0, -limit))
    ]
    assert [(pieces.users[at], pieces[at].tolist()) for at in range(len(pieces))] == expected


def test_under_one_percent_of_a_packed_log_is_padding():
    lengths = np.minimum(np.random.default_rng(0).geometric(1 / 6, 5000), 50)
    batch, slots = pack(Histories.from_lengths(lengths, np.zeros(lengths.sum())), CPU)
    assert len(slots) / batch.items.numel() > 0.99


def test_an_epoch_trains_on_every_step_of_the_log_once(split, monkeypatch):
    model, pairs = small(max_length=3), []
    trainer = Trainer(model._build(split.train), split.train, np.arange(split.train.n_items), model.config, CPU)

    def record():
        inputs, targets = trainer.events.take(trainer.rows).items, trainer.targets[trainer.rows]
        pairs.extend(zip(inputs[targets >= 0].tolist(), targets[targets >= 0].tolist(), strict=True))

    monkeypatch.setattr(trainer, "_step", record)
    trainer.run_epoch()
    rows = [split.train.histories[user].tolist() for user in range(split.train.n_users)]
    assert sorted(pairs) == sorted((row[at], row[at + 1]) for row in rows for at in range(len(row) - 1))


@pytest.mark.parametrize("loss", ["softmax", "bce"])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.1)])
def test_gradients_equal_autograds(loss, dtype, tolerance, monkeypatch):
    monkeypatch.setattr(losses, "MIN_CHUNK", 16)
    monkeypatch.setitem(losses.LOGITS_PER_CHUNK, "cpu", 1)
    with seeded(0):
        queries, keys = torch.randn(37, 5, requires_grad=True), torch.randn(13, 5, requires_grad=True)
        targets, weights = torch.randint(13, (37,)), torch.rand(37, 1)
    with seeded(1), torch.no_grad():
        gradients = losses.GRADIENTS[loss](queries.to(dtype), keys.to(dtype), targets, weights)
    with seeded(1):
        negatives = torch.randint_like(targets, 13)
    logits, events = queries @ keys.T, torch.arange(37)
    if loss == "softmax":
        each = F.cross_entropy(logits, targets, reduction="none")
    else:
        each = -F.logsigmoid(logits[events, targets]) - F.logsigmoid(-logits[events, negatives])
    for found, expected in zip(gradients, torch.autograd.grad(each @ weights[:, 0], (queries, keys)), strict=True):
        torch.testing.assert_close(found.float(), expected, atol=tolerance, rtol=0)


@pytest.mark.parametrize("count", [1, 7, 100])
def test_sampled_rivals_give_the_softmaxs_denominator_on_average(count):
    with seeded(0):
        logits, in_batch = torch.rand(40), torch.rand(40) < 0.3
        samples = [sample_rivals(in_batch, count) for _ in range(500)]
    for places, _ in samples:
        assert in_batch[places].sum() == in_batch.sum()
        assert len(places) == min(40, in_batch.sum() + count)
    estimates = [(logits[places] + offsets).exp().sum() for places, offsets in samples]
    assert np.mean(estimates) == pytest.approx(logits.exp().sum().item(), rel=0.03)


@pytest.mark.parametrize("name", ["sasrec", "unisrec"])
def test_a_sampled_step_has_the_full_gradient_when_the_items_left_out_are_alike(name):
    """Items 0 to 9 have no events, and 10 to 29 are outside the batch and have one vector."""
    vectors = {str(item): np.eye(10)[max(item - 29, 0)].tolist() for item in range(39)}
    events = [("u", str(item), None) for item in range(30, 39)]
    log = log_of(events + [(f"lone{item}", str(item), None) for item in range(10, 30)], vectors)
    numbers = log.catalog.ids.astype(int)

    def position_gradient(**settings):
        model = small(name, dropout=0, precision="fp32", clip=None, **settings)
        with seeded(0):
            network = model._build(log)
        if name == "sasrec":
            network.items.data[numbers < 30] = 0.3 * torch.arange(16) / 16
        else:
            network.dropout.p, network.whitenings.data = 0, network.whitenings.data[:1].repeat(8, 1, 1)
        with seeded(0):
            trainer = Trainer(network, log, np.flatnonzero(numbers >= 10), model.config, CPU)
        trainer._step()
        return network.embed.positions.grad

    torch.testing.assert_close(position_gradient(sampled_items=3), position_gradient(), atol=1e-4, rtol=1e-3)


def test_only_the_softmax_samples_items():
    with pytest.raises(pr.InputError, match="sampled_items is for the softmax"):
        pr.make_model("sasrec-bce", sampled_items=100)


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.7])
def test_dropout_drops_its_share_and_keeps_the_mean(rate):
    with seeded(0):
        dropped = Dropout(rate)(torch.ones(50_001, 4))
    np.testing.assert_allclose((dropped == 0).float().mean(0), rate, atol=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("name", ["leave-one-out", "next-basket"])
def test_validation_on_the_device_equals_the_evaluators(name, repeats, monkeypatch):
    monkeypatch.setattr("priorrec.models.next_item.stopping.SCORES_PER_CHUNK", {"cpu": 1})
    events = [(user, item, time // 10**5) for user, item, time in ring_events(n_items=5 if repeats else 400)]
    split = split_log(log_of(events), name)
    model = small(epochs=2, patience=None).fit(split.train)
    validator = Validator(split.valid, split.train.n_items, not repeats, 8, CPU)
    assert validator(model.network) == pytest.approx(validation_ndcg(model, split.valid))


def test_training_stops_after_its_patience_and_keeps_the_best_epoch(split):
    model = small(patience=2, epochs=50).fit(split.train, split.valid)
    curve = model.notes["valid_curve"]
    assert len(curve) == model.notes["epochs"] + 2 < 50
    assert validation_ndcg(model, split.valid) == pytest.approx(max(curve), abs=1e-5)


def test_without_validation_events_it_stops_on_the_last_events_and_then_fits_them_too(split):
    log = split.train
    model = small(patience=1).fit(log)
    assert model.notes["epochs"] == small(patience=1).fit(*hold_out_last(log)).notes["epochs"]
    fixed = small(patience=None, epochs=model.notes["epochs"]).fit(log)
    np.testing.assert_array_equal(model.score(log.histories), fixed.score(log.histories))


def test_the_fitted_weights_are_a_moving_average_of_the_steps(split):
    model = small(averaging=0.5)
    trainer = Trainer(model._build(split.train), split.train, np.arange(split.train.n_items), model.config, CPU)
    steps = []
    trainer.optimizer.register_step_post_hook(lambda *_: steps.append(trainer.parameters[0].detach().numpy().copy()))
    trainer.run_epoch()
    weights = (1 - 2 / len(steps)) ** np.arange(len(steps))[::-1]
    np.testing.assert_allclose(trainer.averaged_weights()[0], np.average(steps, axis=0, weights=weights), atol=1e-6)


def test_a_text_model_does_not_push_down_items_without_events():
    vectors = {item: [1.0] for item in "abcz"}
    log = log_of([(f"u{user}", item, None) for user in range(4) for item in "abc"], vectors)
    model = small(epochs=2, patience=None, weight_decay=0)
    model.uses_text = True
    with seeded(0):
        initial = model._build(log).items.detach()
    unchanged = torch.isclose(model.fit(log).network.items, initial, atol=1e-6).all(1)
    assert log.catalog.ids[unchanged.numpy()].tolist() == ["z"]


def test_divergence_is_reported(split):
    with pytest.raises(pr.InputError, match="lower learning_rate"):
        small(learning_rate=1e30).fit(split.train, split.valid)


def test_a_log_without_a_step_is_refused():
    with pytest.raises(pr.InputError, match="two or more events"):
        small().fit(log_of_lists("a", "b"))


def test_heads_must_divide_the_width():
    with pytest.raises(pr.InputError, match="multiple of heads"):
        pr.make_model("sasrec", width=10, heads=4)


@needs_cuda
@pytest.mark.parametrize("name", [name for name in TRAINED if name != "sasrec-bce"])
def test_a_cuda_graph_trains_as_single_steps_do(name, split, monkeypatch):
    def scores():
        model = small(name, device="cuda", precision="fp32", dropout=0, learning_rate=1e-3, epochs=2, averaging=0)
        return model.fit(split.train, split.valid).score(split.test.histories)

    graphed = scores()
    monkeypatch.setattr(NextItemNetwork, "capturable", False)
    np.testing.assert_allclose(graphed, scores(), atol=5e-3)


@needs_cuda
def test_a_model_trained_on_cuda_scores_the_same_on_a_cpu(split, tmp_path, monkeypatch):
    model = small("sasrec", device="cuda", epochs=2).fit(split.train, split.valid)
    model.save(tmp_path)
    expected = model.score(split.test.histories)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    np.testing.assert_allclose(pr.load(tmp_path).score(split.test.histories), expected, atol=1e-3)
