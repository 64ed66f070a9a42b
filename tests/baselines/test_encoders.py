"""Encoders that are written out to work on packed rows, against torch's own layers on one history."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

import priorrec as pr
from priorrec.data.clock import SECOND
from priorrec.data.histories import Histories
from priorrec.devices import seeded
from priorrec.models.baselines.nextitnet import Convolution
from priorrec.models.next_item.packing import pack
from small_logs import log_of, ring_events

WIDTH = 8
ITEMS = [3, 1, 4, 1, 5, 9, 2]


@pytest.fixture(scope="module")
def log():
    return log_of(ring_events())


@pytest.fixture
def batch():
    return pack(Histories.from_lists([ITEMS]), torch.device("cpu"))[0]


@pytest.fixture(autouse=True)
def repeatable():
    with seeded(0):
        yield


def network_of(name, log, **settings):
    """With weights large enough that every part shows in the output."""
    network = pr.make_model(name, width=WIDTH, **settings)._build(log).eval()
    for parameter in network.parameters():
        nn.init.normal_(parameter, std=0.5)
    return network


def test_a_sasrec_block_is_a_transformer_encoder_layer(log, batch):
    network = network_of("sasrec", log, layers=1)
    block, layer = network.blocks[0], nn.TransformerEncoderLayer(WIDTH, 2, 2 * WIDTH, 0, "gelu", batch_first=True)
    attention = layer.self_attn
    attention.in_proj_weight, attention.in_proj_bias = block.project.weight, block.project.bias
    attention.out_proj, layer.norm1, layer.norm2 = block.merge, block.add.norm, block.feed_forward.add.norm
    layer.linear1, _, layer.linear2 = block.feed_forward.mlp
    inputs, mask = network.embed(batch, network.items), nn.Transformer.generate_square_subsequent_mask(len(ITEMS))
    torch.testing.assert_close(network(batch, network.items), layer(inputs, mask))
    _, weights = attention(inputs, inputs, inputs, attn_mask=mask, average_attn_weights=False)
    torch.testing.assert_close(network.attention(batch, network.items), weights)


def test_gru4rec_is_torchs_gru(log, batch):
    network, gru = network_of("gru4rec", log), nn.GRU(WIDTH, WIDTH, batch_first=True)
    gru.load_state_dict({f"{name}_l0": value for name, value in network.cell.state_dict().items()})
    states, _ = gru(network.embed(network.items[batch.items]))
    torch.testing.assert_close(network(batch, network.items), network.head(states))


@pytest.mark.parametrize("dilation", [1, 2, 8])
def test_nextitnet_uses_a_causal_dilated_convolution(dilation, batch):
    convolution, states = Convolution(WIDTH, dilation), torch.randn(1, len(ITEMS), WIDTH)
    linear, rest = convolution.mix[0], convolution.mix[1:]
    kernel = linear.weight.view(WIDTH, 3, WIDTH).mT.flip(2)
    expected = F.conv1d(F.pad(states.mT, (2 * dilation, 0)), kernel, linear.bias, dilation=dilation).mT
    torch.testing.assert_close(convolution(states, batch.positions[:, :, None]), rest(expected))


def test_fmlps_filter_sees_later_positions_so_prefixes_must_be_encoded_apart(log):
    block = network_of("fmlp", log, max_length=6).blocks[0]
    states = torch.randn(1, 6, WIDTH)
    changed = torch.cat([states[:, :-1], -states[:, -1:]], 1)
    assert not torch.allclose(block(states)[:, 0], block(changed)[:, 0], atol=1e-3)


def test_hstu_reads_the_gaps_between_times_and_not_the_times(log):
    network = network_of("hstu", log)

    def last_query(times):
        batch, _ = pack(Histories.from_lengths(np.array([3]), ITEMS[:3], np.array(times) * SECOND), torch.device("cpu"))
        return network(batch, network.items)[0, -1]

    torch.testing.assert_close(last_query([0, 5, 9]), last_query([2**42, 2**42 + 5, 2**42 + 9]))
    assert not torch.allclose(last_query([0, 5, 9]), last_query([0, 5, 9000]), atol=1e-3)


def test_fpmc_adds_a_users_taste_to_a_term_that_reads_only_the_last_item(log):
    model = pr.make_model("fpmc", width=WIDTH, epochs=1, patience=None).fit(log)
    strangers = model.score(Histories.from_lists([[1, 2], [7, 2], [3]]))
    np.testing.assert_allclose(strangers[0], strangers[1], atol=1e-7)
    known = replace(Histories.from_lists([[2], [3]]), users=np.array([4, 4]))
    taste = model.score(known) - strangers[1:]
    np.testing.assert_allclose(taste[0], taste[1], atol=1e-7)
    assert np.abs(taste).max() > 1e-5
