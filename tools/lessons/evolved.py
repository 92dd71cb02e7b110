"""Kernels that genetic programming builds."""

from sheet import Sheet

from . import lesson


@lesson(18)
def evolving_a_kernel() -> Sheet:
    s = Sheet("Evolving a Kernel", "Genetic programming finds a hidden rule, as a formula to read.")
    data = s.node("SVM Datasets", 0, 1.2, shape="product", rows=400)
    # Not every run finds the product. This seed does, on our oldest and newest dependencies.
    evolved = s.node("Auto-SVM", 1.7, 1.2, "Evolved kernel", space="evolved", random_state=3)
    three = s.node("Auto-SVM", 1.7, 2.6, "Three RBFs", space="thesis")
    builder = s.node("Kernel Builder", 3.5, 0.2)
    s.link(data, [evolved, three, builder])
    s.link(evolved, builder, "Kernel")
    s.notes(
        "A line in x3 and x4 parts the classes, but its sides swap outside a circle in x1 and x2. "
        "The other four columns are noise.",
        "Open both Auto-SVMs and compare their scores. Three RBFs must use all the columns alike. "
        "Evolution breeds sums and products of kernels on some of them, which takes longer.",
        "Open Kernel Builder to read and edit the winner: a curved term on x1 and x2, times a "
        "linear one on x3 and x4. Its alignment is low, as the rule lies in its fine detail.",
    )
    return s
