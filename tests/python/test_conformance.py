import os

import pytest
from sklearn.utils.estimator_checks import check_estimator

from mlptrain import MLPClassifier, MLPRegressor

# A row of weight 2 lies in one batch and on one side of the validation split. Two rows need not.
EXPECTED = ["check_sample_weight_equivalence_on_dense_data"]
# Without arguments, each of the hundreds of fits makes trial fits first.
ARGUMENTS = (
    {}
    if os.environ.get("MLPTRAIN_CHECK_DEFAULTS")
    else {"hidden_layer_sizes": (16,), "max_iter": 60, "learning_rate_init": 0.02}
)


@pytest.mark.parametrize("kind", [MLPRegressor, MLPClassifier])
def test_scikit_learns_checks(kind):
    results = check_estimator(kind(**ARGUMENTS), on_fail=None, on_skip=None)
    failures = {one["check_name"]: one["exception"] for one in results if one["status"] == "failed"}
    assert len(results) > 40
    assert {name: error for name, error in failures.items() if name not in EXPECTED} == {}
