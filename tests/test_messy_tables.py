"""On generated messy tables, with nothing set, we are never clearly worse than simple rivals."""

import pytest
from messy_tables import FLAWS, LEARNERS, messy_case, shortfalls
from Orange.modelling import ConstantLearner

SEEDS = {
    # Blank rows; targets that are noise; categories that noisy numbers drown.
    "fast": [*range(80), 31087, *(30888, 31740, 41433), *(51636, 52306)],
    "auto": [*range(16), 546, 20252, 20432, 20545],  # a search finds skill in 40 rows of noise
}


@pytest.mark.parametrize(("name", "seed"), [(name, seed) for name in SEEDS for seed in SEEDS[name]])
def test_never_clearly_worse_than_the_stock_svm_or_a_constant(name, seed):
    found = shortfalls(LEARNERS[name], messy_case(seed))
    assert not {how: size for how, size in found.items() if size > 1}


def test_the_tables_have_every_flaw_and_expose_a_poor_learner():
    cases = [messy_case(seed) for seed in SEEDS["auto"]]
    assert {flaw for case in cases for flaw in case.flaws} == set(FLAWS)
    dense = [case for case in cases if not case.test.is_sparse()]
    assert sum(max(shortfalls(ConstantLearner(), case).values()) > 1 for case in dense) >= 3
