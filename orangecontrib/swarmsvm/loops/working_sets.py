"""RBF problems of moderate size, each in one call: working sets in float32, checked in float64.

Each round surveys all the variables, takes pair steps on those that matter, and brings the others'
gradients up to date. A problem has one variable for each of its rows or, as in regression, two: all
the first ones, then all the second.
"""

from typing import Any, TypeAlias

import numpy as np

from ..base.arrays import Array
from .certificate import REFINED_BEYOND, add_float32_errors
from .float32 import LANES, add_product, fetch_all, pack
from .momentum import pushed_smo
from .pairs import group_split, keenest, survey
from .rows import add_fours
from .simd import GROUP, compiled, helper, inlined, inner, line_start

Points: TypeAlias = tuple[Array, Array | None, int]  # values, columns and width, as in `float32`
Box: TypeAlias = tuple[Array, Array, int]  # the bounds, and where the second group starts

# Variables that join the free ones in a round: GROWTH for each that last moved, within limits, and
# at least FRESH_SHARE of the rows, or the pass over all of them would cost more than the steps.
FEWEST_FRESH, MOST_FRESH, GROWTH, FRESH_SHARE = 256, 512, 2.5, 0.12
SPARE, ALWAYS_SPARE, REACH = 0.3, 30, 0.3  # as in `solvers.shrinking`
ROUND, COMPLETE_ROUND = 0.2, 0.03  # of the violation: the goal if loose variables are left, or not
KEPT_ROWS = 2400  # up to here, computed rows are kept; more would outgrow the cache
# For a larger working set, the kept rows are quicker than its own shorter ones.
WHOLE_SHARE = 0.25
WHOLE_WORK = 80_000  # entries that steps on all the variables read between two surveys, at least
# Multiply-adds in a working set's matrix, at this many more for each entry than it has columns.
# Past that, the driver's smaller sets and threads are quicker.
LARGEST_WORK, ENTRY_OVERHEAD = 2e8, 20
INSIDE = 0.95  # of the goal, so that refining seldom shows it missed
NEGLIGIBLE = 1e-3  # of the goal: an error that needs no refining


@helper
def _padded(count: int) -> int:
    return count + -count % LANES


@inner
def _panel(kernel: Points, rows: Array) -> Array:
    points, columns, width = kernel
    size = _padded(len(rows)) * width
    memory = np.empty(size + 16, points.dtype)
    panel = memory[line_start(memory) :][:size]
    pack(points, columns, width, rows, panel)
    return panel


@inlined
def _source(kernel: Points, rows: Array, slots: Array) -> Any:
    """What `fetch` needs, for the matrix of these rows."""
    points, columns, width = kernel
    return points, columns, width, rows, _panel(kernel, rows), slots


@inner
def _empty_rows(size: int) -> tuple[Array, Array]:
    """Room for the rows of a square matrix, and the slots that say it holds none; see `fetch`."""
    memory, slots = np.empty(size * _padded(size) + 16, np.float32), np.empty(size + 1, np.int64)
    for row in range(size + 1):
        slots[row] = -1 if row < size else 0
    return memory[line_start(memory) :][: size * _padded(size)].reshape(size, _padded(size)), slots


@inner
def _product(kernel: Points, rows: Array, weights: Array, panel: Array) -> Array:
    """weights @ kernel(rows, panel), which skips the weights of 0."""
    points, columns, width = kernel
    used, scales = np.empty(len(rows) + GROUP, np.int64), np.empty(len(rows) + GROUP, points.dtype)
    count = 0
    for k in range(len(rows)):
        used[count], scales[count] = rows[k], weights[k]
        count += weights[k] != 0
    for k in range(count, count + GROUP):
        used[k], scales[k] = 0, 0.0
    sums = np.zeros(len(panel) // width)
    whole_groups = used[: count + -count % GROUP]
    add_product(points, columns, width, whole_groups, scales, panel, sums, np.int64(0), len(sums))
    return sums


@inlined
def _move(
    store: Array, source: Any, chosen: Array, wanted: Array, beta: Array, g: Array
) -> tuple[int, float]:
    """Set the variables `chosen`, and the gradient. Returns how many moved, and the squared step.

    `source` is that of all the rows, which `store` keeps unless it is empty.
    """
    points, columns, width, rows, panel, _ = source
    moved, moves = np.empty(len(chosen), np.int64), np.empty(len(chosen))
    count, squared_step = 0, 0.0
    for place in range(len(chosen)):
        k = chosen[place]
        row, move = k if k < len(rows) else k - len(rows), wanted[place] - beta[k]
        moved[count], moves[count], beta[k] = row if len(store) else rows[row], move, wanted[place]
        count += move != 0
        squared_step += move * move
    if count:
        if len(store):
            sums = np.zeros(len(rows))
            add_fours(store, fetch_all(store, source, moved[:count]), moves, sums)
        else:
            sums = _product((points, columns, width), moved[:count], moves, panel)
        for first in range(0, len(g), len(rows)):
            part = g[first:]
            for k in range(len(rows)):
                part[k] += sums[k]
    return count, squared_step


@inlined
def _refine(
    exact: Points, places: Array, beta: Array, linear: Array, hold: Array, negligible: float,
    errors: Array, g: Array,
) -> bool:  # fmt: skip
    """Compute in float64 each gradient whose error could matter. Says whether there was any."""
    doubtful, rows, count = np.empty(len(g), np.int64), np.empty(len(g), np.int64), 0
    for k in range(len(g)):
        doubtful[count], rows[count] = k, places[k]
        count += (hold[k] < REFINED_BEYOND * errors[k]) & (errors[k] > negligible)
    if count:
        sums = _product(exact, places, beta, _panel(exact, rows[:count]))
        for place in range(count):
            k = doubtful[place]
            g[k], errors[k] = linear[k] + sums[place], 0.0
    return count > 0


@inner
def _choose(
    g: Array, beta: Array, lower: Array, upper: Array, hold: Array, violation: float, fresh: int,
    chosen: Array,
) -> tuple[int, bool]:  # fmt: skip
    """List one group's working set. Returns its size, and whether it has every loose variable."""
    free = loose = count = 0
    for k in range(len(g)):
        free += (lower[k] < beta[k]) & (beta[k] < upper[k])
        loose += hold[k] <= 0
    if loose > free + fresh:
        for k in range(len(g)):
            chosen[np.uint64(count)] = k
            count += (lower[k] < beta[k]) & (beta[k] < upper[k])
        for k in keenest(g, beta, lower, upper, chosen[:count], fresh // 2):
            chosen[count] = k
            count += 1
        return count, False
    limit = REACH * violation
    for _ in range(12):
        near = 0
        for k in range(len(g)):
            near += hold[k] <= limit
        if near <= loose * (1 + SPARE) + ALWAYS_SPARE:
            break
        limit *= 0.6
    for k in range(len(g)):
        chosen[np.uint64(count)] = k
        count += hold[k] <= limit
    return count, True


@inlined
def _improve(
    store: Array, source: Any, chosen: Array, g: Array, levels: Array, beta: Array, box: Box,
    tol: float, steps: int, unpushed: int,
) -> tuple[Array, int]:  # fmt: skip
    """Where pair steps take the variables `chosen`, and their number. `source` is of those."""
    lower, upper, split = box
    slopes, moved = np.empty(len(chosen)), np.empty(len(chosen))
    low, high = np.empty(len(chosen)), np.empty(len(chosen))
    free, count = np.empty(len(chosen), np.int64), 0
    for place in range(len(chosen)):
        k = chosen[place]
        # Near 0, float32 keeps the digits of the gradients that matter.
        slopes[place], moved[place] = g[k] - levels[1 if k >= split else 0], beta[k]
        low[place], high[place] = lower[k], upper[k]
        free[count] = place if place < len(store) else place - len(store)
        count += (lower[k] < beta[k]) & (beta[k] < upper[k])
    fetch_all(store, source, free[:count])  # nearly all will move, and together they cost half
    groups, second_order = 1 if split == len(g) else 2, np.bool_(True)  # True is compiled apart
    taken = pushed_smo(
        store, source, slopes, moved, low, high, tol, steps, second_order, groups, unpushed
    )
    return moved, taken


@inlined
def _solve(
    kernel: Points, exact: Points, error_bounds: Array, known: tuple[Array, Array], places: Array,
    row_count: int, linear: Array, box: Box, tol: float, thin: float, steps: int, is_exact: bool,
    start: Array, beta: Array, g: Array,
) -> int:  # fmt: skip
    """See `solve_each`. Returns the steps taken."""
    (lower, upper, split), size = box, len(beta)
    groups = 1 if split == size else 2
    kept, kept_slots = known
    if not len(kept) and row_count <= KEPT_ROWS:
        kept, kept_slots = _empty_rows(row_count)
    rows = places[:row_count]
    whole = _source(kernel, rows, kept_slots)
    hold, levels, chosen = np.empty(size), np.zeros(2), np.empty(size + 1, np.int64)
    bounds, errors, refined_at = np.empty(size), np.zeros(size), beta.copy()
    for k in range(size):
        chosen[k], bounds[k] = k, error_bounds[places[k]]
    entry_work = kernel[0].shape[1] + ENTRY_OVERHEAD
    wanted, taken, is_stalled, squared_steps = start, 0, False, 0.0
    while True:
        moved, squared_step = _move(kept, whole, chosen[: len(wanted)], wanted, beta, g)
        squared_steps += squared_step
        violation = -np.inf
        for group in range(groups):
            a, b = (split, size) if group else (0, split)
            found = survey(g[a:b], beta[a:b], lower[a:b], upper[a:b], hold[a:b])
            violation, levels[group] = max(violation, found[0]), found[2]
        goal = tol * (max((levels[0] - levels[1]) / 2, thin) if thin else 1.0)
        if not violation >= goal or taken >= steps or is_stalled:
            if not is_exact:
                return taken
            add_float32_errors(bounds, refined_at, squared_steps, beta, g, linear, errors)
            if not _refine(exact, places, beta, linear, hold, NEGLIGIBLE * goal, errors, g):
                return taken
            wanted, refined_at, squared_steps = wanted[:0], beta.copy(), 0.0
            continue

        fresh = min(int(GROWTH * moved), MOST_FRESH) if taken else 0
        fresh = max(max(fresh, FEWEST_FRESH), int(FRESH_SHARE * row_count)) // groups
        count, share = int(np.int64(0)), COMPLETE_ROUND  # a plain 0 compiles `_empty_rows` twice
        for group in range(groups):
            a, b = (split, size) if group else (0, split)
            listed, is_complete = _choose(
                g[a:b], beta[a:b], lower[a:b], upper[a:b], hold[a:b], violation, fresh,
                chosen[count:],
            )  # fmt: skip
            for place in range(count, count + listed):
                chosen[place] += a
            count, share = count + listed, share if is_complete else ROUND

        most = steps - taken
        if len(kept) and count > WHOLE_SHARE * row_count:
            store, source, count, share = kept, whole, size, 0.0
            most = min(most, max(row_count, WHOLE_WORK // row_count))
            for k in range(size):
                chosen[k] = k
        elif is_exact and violation > 10 * goal and count * count * entry_work > LARGEST_WORK:
            return taken
        else:
            store, slots = _empty_rows(count)
            own_rows = np.empty(count, np.int64)
            for place in range(count):
                own_rows[place] = places[chosen[place]]
            source = _source(kernel, own_rows, slots)
        # An easy problem is solved in fewer steps than it has rows, and needs no momentum.
        unpushed = len(store) if taken < row_count else 0
        goal = max(INSIDE * goal, share * violation)
        wanted, own_steps = _improve(
            store, source, chosen[:count], g, levels, beta, box, goal, most, unpushed
        )
        taken, is_stalled = taken + own_steps, own_steps == 0


@compiled
def solve_each(
    kernel: Points, exact: Points, error_bounds: Array, known: tuple[Array, Array], copies: int,
    thin: float, is_exact: bool, start: Array, ends: Array, places: Array, linear: Array,
    lower: Array, upper: Array, tol: float, groups: int, steps: Array, beta: Array, gradient: Array,
    taken: Array, first: int, last: int,
) -> None:  # fmt: skip
    """As `batch.solve_each`, but `gradient` is given for `beta`, and both first go to `start`.

    `exact` is the kernel in float64, and `error_bounds` are its points' in float32. `known` is
    empty, or the rows and slots that a lone problem keeps between calls. A row has `copies`
    variables. If `thin` isn't 0, `tol` is in margins, down to one that thin. `is_exact` asks that
    every gradient that could decide the certificate is right in float64; a problem with too many
    free variables is then left unsolved, for the caller to finish.
    """
    for p in range(first, last):
        a, b = ends[p - 1] if p else 0, ends[p]
        box = lower[a:b], upper[a:b], group_split(upper[a:b], groups)
        taken[p] = _solve(
            kernel, exact, error_bounds, known, places[a:b], (b - a) // copies, linear[a:b], box,
            tol, thin, steps[p], is_exact, start[a:b], beta[a:b], gradient[a:b],
        )  # fmt: skip
