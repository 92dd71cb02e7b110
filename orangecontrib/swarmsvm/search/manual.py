"""What `help(AutoSVC)` and `help(AutoSVR)` share."""

from typing import TypeVar

T = TypeVar("T", bound=type)

SECTIONS = """
    It learns kernels from the data, lets swarms tune those and plain ones, and averages the few
    that complement each other best. See docs/auto-svm.md.

    Parameters
    ----------
    effort : {{"quick", "standard", "thorough", "published"}}, default="standard"
        "published" is the thesis's own search, and takes hours.
    time_limit : float, optional
        Seconds, after which the best model so far is kept.
    random_state : int, default=0
        A seed gives the same model on any number of cores.
    scoring : str, optional
        "accuracy", "balanced_accuracy", "auc", "f1" or "mcc"; "rmse", "mae" or "r2". By default it
        is accuracy, AUC if one class has over 85% of the rows, or RMSE.
    select_features : bool, default=False
        Also search for the features to keep.
    kernel : Kernel, optional
        Tune this kernel's numbers, and keep its structure.
    inner : str or Solver, default="auto"
        What trains each candidate. "swarm" is the thesis's predator-prey swarm.
    space : str, default="families"
        "thesis" is a signed mixture of three RBFs. "evolved" breeds one readable formula by
        genetic programming, and tries fifteen times as many candidates.
    evaluations, folds : int, optional
        The most candidates and the number of folds, in place of the effort's.
    scaling : str, default="standard"
        Of the features, for plain kernels.
    rank : int, optional
        Approximate each kernel with this rank; 0 never does.
    cv : int, splitter or list of splits, optional
        The folds. By default, they hold out any groups or later rows that the checks find.
    costs : dict or float, optional
        The cost of missing each class, or `target_class`. It moves the decision alone.
    follow_up : float, optional
        In place of `costs`: the share of the rows to give `target_class`.
    target_class : label, optional
        By default, the rarest class.

    Attributes
    ----------
    card_ : Card
        The score beside a baseline, the features that matter, and notes. `print` it.
    estimated_score_ : float
        The score to expect on new rows. `scoring_` names it.
    score_interval_ : (float, float)
        Its 95% interval.
    best_kernel_, best_C_, best_epsilon_
        The weightiest member, as settings for `SVC` or `SVR`.
    committee_ : list of (Kernel, float)
        Each member's kernel and C. `committee_weights_` has their weights.
    history_ : list of dict
        Every candidate that was tried.
    selected_features_ : array of int
        The columns that the model reads.
    cut_short_ : bool
        Whether the time limit ended the search. `trained_share_` is the share of rows in the model.

    Examples
    --------
    >>> model = {name}().fit(X, y)  # doctest: +SKIP
    >>> model.estimated_score_, model.score_interval_  # doctest: +SKIP
    """


def documented(cls: T) -> T:
    """Add the shared sections to an estimator's docstring."""
    cls.__doc__ = f"{cls.__doc__}\n{SECTIONS.format(name=cls.__name__)}"
    return cls
