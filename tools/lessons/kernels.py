"""Kernels of the user's own making."""

from typing import Any

from sheet import Sheet

from . import lesson


def _terms(preset: str) -> list[dict[str, Any]]:
    """Kernel Builder's saved form of one of its presets."""
    from orangecontrib.swarmsvm.widgets.views.terms import PRESETS, rows_of

    return rows_of(PRESETS[preset])


@lesson(7)
def building_a_kernel() -> Sheet:
    s = Sheet("Building a Kernel", "Compose a kernel from terms, look at it, and train on it.")
    data = s.file("iris", 0, 0)
    builder = s.node("Kernel Builder", 1.1, 1.6, terms=_terms("RBF plus a linear trend"))
    fast = s.node("Fast SVM", 2.5, 1.1)
    s.link(data, builder)
    s.link(builder, fast, "Kernel")
    s.link(builder, s.node("Distance Map", 2.5, 2.6), "Distances")
    s.score(data, [fast], 3.8, 0, confusion=False)
    s.notes(
        "Open Kernel Builder. Its Gram matrix shows how alike each two flowers are. With a good "
        "kernel, each class is a bright block.",
        "Add a term, change a weight or try a preset, and watch the alignment with the target.",
        "Fast SVM trains on your kernel, and Test and Score says whether it helped.",
    )
    return s


@lesson(8)
def your_own_distances() -> Sheet:
    s = Sheet(
        "Training from a Distance Matrix", "An SVM that sees only the distances between rows."
    )
    data = s.file("zoo", 0, 0.3)
    distances = s.node("Distances", 0.9, 0.3, metric_id=6, __version__=4)
    builder = s.node("Kernel Builder", 2, 0.3)
    fast = s.node("Fast SVM", 2.9, 1.8)
    s.link(data, distances)
    s.link(distances, builder, "Distances")
    s.link(builder, fast, "Kernel")
    # Some classes are too small to stratify.
    test = s.node("Test and Score", 3.9, 0.3, cv_stratified=False, __version__=4)
    s.link(builder, test)
    s.link(fast, test, "Learner")
    s.notes(
        "Distances compares the animals. For a matrix of your own, use Distance File "
        "instead; its row labels become the classes.",
        "Kernel Builder turns the distances into a kernel, and passes on the matrix's rows.",
        "In each fold, every row is looked up in the matrix, and test rows take no part in "
        "training.",
    )
    return s


@lesson(9)
def indefinite_kernels() -> Sheet:
    s = Sheet(
        "Indefinite Kernels",
        "A kernel with negative eigenvalues can give a poor model unless it is repaired.",
    )
    data = s.file("heart_disease", 0, 0)
    terms = [_terms("Sigmoid (indefinite)")[0] | {"gamma": 0.5}]
    builder = s.node("Kernel Builder", 0.7, 2.6, terms=terms)
    trainers = [
        s.node("Fast SVM", 2.4, 1, "As is", indefinite="as-is"),
        s.node("Fast SVM", 2.4, 2.4, "Repaired"),
    ]
    s.link(data, [builder, *trainers])
    s.link(builder, trainers, "Kernel")
    s.score(data, trainers, 3.9, 0, confusion=False)
    s.notes(
        "Open Kernel Builder: the red eigenvalues are negative, so training has many local optima.",
        "One SVM uses the kernel as it is. The other has the default, and says which repair "
        "it chose.",
        "Compare their scores in Test and Score.",
    )
    return s
