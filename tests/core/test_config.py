import numpy as np
import pytest

from priorrec.errors import InputError
from priorrec.training.task import Recipe


@pytest.mark.parametrize(
    ("train", "message"),
    [
        ({"step": 5}, "Unknown setting 'step'"),
        ({"steps": 0}, "at least 1"),
        ({"steps": 2.5}, "whole number"),
        ({"steps": True}, "whole number"),
        ({"final_ratio": 2}, "at most 1"),
        ({"learning_rate": float("nan")}, "finite"),
        ({"decay": "sudden"}, "cosine, linear"),
    ],
)
def test_bad_settings_are_refused_by_name(train, message):
    with pytest.raises(InputError, match=message):
        Recipe().replace(train=train)


def test_a_nested_setting_given_at_the_top_is_pointed_to():
    with pytest.raises(InputError, match=r"Did you mean train\.steps=5\?"):
        Recipe().replace(steps=5)


def test_nested_changes_keep_the_rest_and_survive_a_round_trip():
    recipe = Recipe().replace(train={"steps": np.int64(7)}).replace(train={"seed": 3})
    assert (recipe.train.steps, recipe.train.seed, type(recipe.train.steps)) == (7, 3, int)
    assert Recipe.from_dict(recipe.to_dict()) == recipe
