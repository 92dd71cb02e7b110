"""The instruction set of the compiled kernel evaluator, kept apart so it loads without numba."""

# What is measured between two rows.
DOT, SQUARED, MANHATTAN, MISMATCH, GAUSSIANS, JACCARD, LOOKUP = range(7)

# What is then done to the measure t, given numbers a, b and p, with u = a·t + b.
(
    AFFINE,  # u
    POWER,  # u^p
    CLIPPED_POWER,  # max(0, u)^p
    EXP,  # exp(u)
    TANH,  # tanh(u)
    ROOT,  # √u
    INVERSE_ROOT,  # 1/√u
    GAUSS,  # exp(−p·u²)
    GAUSS_OF_ABS,  # the same of |t|
    GAUSS_OF_LOG,  # the same of ln t
    MATERN,  # (1 + √u)·exp(−√u)
) = range(11)

# The columns of a program, which has one row for each factor of each term.
MEASURE, SHAPE, DENSE_FROM, DENSE_TO, SPARSE_FROM, SPARSE_TO, REUSES, OPENS, CLOSES = range(9)
A, B, P, WEIGHT, INNER_GAMMA = range(5)

STRIP = 16  # columns that the innermost loop holds in registers
TILE_ROWS, TILE_COLUMNS = 16, 128  # a tile stays in the first-level cache

# What becomes of the tiles.
BLOCK, SYMMETRIC_BLOCK, PRODUCT = range(3)
