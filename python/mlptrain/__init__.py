"""Fully connected networks on CPUs, with scikit-learn's interface."""

from mlptrain._core import version
from mlptrain._estimators import MLPClassifier, MLPRegressor, load
from mlptrain._linalg import qr, svd

__all__ = ["MLPClassifier", "MLPRegressor", "load", "qr", "svd"]
__version__ = version()
del version
