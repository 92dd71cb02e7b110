"""Orange learners and models. Nothing above this package imports Orange."""

from .auto import AutoSVMLearner
from .libsvm import LibsvmFormat
from .matrix import matrix_kernel
from .model import SVMModel
from .one_class import OneClassLearner, OneClassModel
from .svm import SVMLearner

__all__ = [
    "AutoSVMLearner",
    "LibsvmFormat",
    "OneClassLearner",
    "OneClassModel",
    "SVMLearner",
    "SVMModel",
    "matrix_kernel",
]
