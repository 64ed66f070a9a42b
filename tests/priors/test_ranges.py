import json
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

from priorrec.config import Config, setting
from priorrec.errors import InputError
from priorrec.priors.ranges import Choice, Integers, LogUniform, OneMinus, Range, Uniform, chance


@dataclass(frozen=True, kw_only=True)
class Shop(Config):
    share: Range = setting(Uniform(0, 1), 0, 1)
    anything: Range = Uniform(0, 1)


def draws(source: Range, count: int = 2000) -> np.ndarray:
    rng = np.random.default_rng(0)
    return np.array([source.draw(rng) for _ in range(count)])


@pytest.mark.parametrize(
    ("source", "law"),
    [
        (Uniform(2, 5), stats.uniform(2, 3)),
        (LogUniform(0.01, 10), stats.loguniform(0.01, 10)),
        (OneMinus(Uniform(0.1, 0.3)), stats.uniform(0.7, 0.2)),
    ],
)
def test_draws_follow_their_law(source, law):
    assert stats.kstest(draws(source), law.cdf).pvalue > 0.01


def test_chances_weights_and_whole_bounds():
    assert np.mean(draws(LogUniform(1, 2, zero_chance=0.25)) == 0) == pytest.approx(0.25, abs=0.03)
    assert np.mean(draws(Choice({"a": 3, "b": 1})) == "a") == pytest.approx(0.75, abs=0.03)
    assert draws(chance(0.1)).mean() == pytest.approx(0.1, abs=0.02)
    assert set(draws(Integers(3, 5))) == {3, 4, 5}


@pytest.mark.parametrize(
    "value", [0.5, LogUniform(1, 2, zero_chance=0.5), Integers(1, 3), chance(0.3), OneMinus(Uniform(0, 1))]
)
def test_a_config_stores_its_ranges_as_json(value):
    shop = Shop(anything=value)
    assert Shop.from_dict(json.loads(json.dumps(shop.to_dict()))) == shop != Shop()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Uniform(2, 1), "lower bound first"),
        (lambda: LogUniform(0, 1), "above 0"),
        (lambda: Integers(1.5, 3), "whole number"),
        (lambda: Choice({"a": -1}), "from 0 up"),
        (lambda: Choice([]), "from 0 up"),
        (lambda: Shop(share=Uniform(0.5, 2)), "at most 1"),
        (lambda: Shop(share="high"), "must be a number"),
        (lambda: Shop(share=(0, 1)), "such as Uniform"),
        (lambda: Shop(share={"range": "Normal"}), "Unknown range"),
        (lambda: Shop(share={"range": "Uniform", "low": 0}), "takes low, high"),
    ],
)
def test_a_bad_range_names_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
