"""The parts of the estimators' docstrings that they share, each written once."""

import inspect
import re
from typing import TypeVar

T = TypeVar("T", bound=type)

_PARTS = {
    "kernel": """
        kernel : str, Kernel or callable, default="rbf"
            "linear", "poly", "rbf", "sigmoid", the name of any other kernel in `kernels`, or an
            object made from them. With "precomputed", X is a symmetric kernel matrix. A callable
            takes two sets of rows, which may be any objects, and returns their matrix.
        degree : int, default=3
            Of the polynomial kernel.
        gamma : "scale", "auto" or float, default="scale"
            The kernel's inverse width; higher gives a more flexible model. "scale" is
            1 / (features × X.var()), and "auto" is 1 / features.
        coef0 : float, default=0.0
            The constant in the polynomial and sigmoid kernels.""",
    "classes": """
        probability : bool, default=False
            Also fit probabilities, on held-out decisions. `predict` then follows them.
        class_weight : dict or "balanced", default=None
            Multiplies each class's cost. It moves the decision, not the probabilities.
        decision_function_shape : "ovr" or "ovo", default="ovr"
            A column of decisions for each class, or for each pair of classes.
        break_ties : bool, default=None
            A tie in votes goes to the class with the larger decisions. With False it goes to the
            first class, as in scikit-learn.""",
    "training": """
        tol : float, default=1e-3
            How closely the optimality conditions must hold.
        max_iter : int, default=-1
            The iteration limit; -1 is the solver's own, which is finite.
        time_limit : float, default=None
            Seconds, after which the fit ends at its current point and warns.
        solver : str or Solver, default="decomposition"
            A name from `solvers.SOLVERS`, or an object from `solvers.named`.
        indefinite : "auto", "as-is", "clip", "flip" or "shift", default="auto"
            What to do with a kernel that has negative eigenvalues on the data.
        rank : int, default=None
            Approximate the kernel from this many rows. 0 is always exact. None is exact except on
            very large data, where an approximation is checked on held-out rows.
        random_state : int, RandomState or None, default=0
            Seeds the folds for probabilities, and the solvers that draw random numbers.
        shrinking, cache_size, verbose
            Accepted for scikit-learn's sake; they have no effect.""",
    "attributes": """
        support_ : ndarray of shape (n_SV,)
            The support vectors' places among the training rows.
        support_vectors_ : ndarray or sparse matrix of shape (n_SV, n_features)
            Those rows.
        n_support_ : ndarray
            Their number, for each class if there are classes.
        dual_coef_ : ndarray or sparse matrix
            Their coefficients, laid out as in scikit-learn.
        coef_ : ndarray or sparse matrix
            The features' weights, with a linear kernel.
        intercept_ : ndarray
            The constant of each decision function.
        n_iter_ : int or ndarray
            Iterations taken, for each pair if there are classes.
        status_ : str
            "optimal" only if the optimality conditions were verified; otherwise why it stopped.
        outcome_ : FitSummary
            The dual value, gap and violation. `str()` gives them as a sentence.
        kernel_ : Kernel
            The kernel with its widths set.""",
}


def with_shared_docs(cls: T) -> T:
    """Replace each line such as `{kernel}` in a class's docstring by that part."""
    text = inspect.cleandoc(cls.__doc__ or "")
    cls.__doc__ = re.sub(r"^\{(\w+)\}$", lambda m: inspect.cleandoc(_PARTS[m[1]]), text, flags=re.M)
    return cls
