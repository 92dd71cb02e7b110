"""Whether rows come in groups, such as a patient's visits, that a model could tell apart."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, in_order_of_appearance
from .columns import Column, Kind
from .near_copies import Neighbourhoods
from .probe import gap, go_together, targets_of
from .rows import Rows

PROBE_ROWS = 600
SAMPLED_GROUPS = 40  # at least, if there are as many
# Individuals are many, with few rows each. Regions and products are not, and new rows come from
# the known ones. A name such as "patient" lifts these limits.
FEWEST_GROUPS, FEWEST_NAMED_GROUPS = 15, 5
LARGEST_MEAN_SIZE = 40
GROUPS_IN_A_CLASS = 4  # with fewer, holding groups out would hold classes out
BETRAYED = 0.5  # the share of rows whose nearest row is of their own group
TRAIT_GIVES_AWAY = 0.4  # of the target's variance, between equal and merely adjacent values
MOST_UNNAMED = 4  # groupings that are tested without a name to suggest it
# How much worse new groups must come out: the losses' ratio, and the skill that is lost. A feature
# or a clump may be an ordinary part of the table, so it needs more.
MATERIAL = 1.1, 0.0
STRIKING = 1.3, 0.15


class Grouping(NamedTuple):
    """Rows that belong together, and the column that says so, if one does."""

    groups: Array
    column: Column | None


def _is_plausible(groups: Array, rows: Rows, is_named: bool) -> bool:
    sizes = np.bincount(groups)
    if np.mean(sizes[groups] > 1) < 0.1 or sizes.max() > len(rows) / 2:
        return False
    if rows.class_count > 1:
        # A rare class may have few groups, but a typical one needs some to learn from.
        spread = np.bincount(np.unique(groups * rows.class_count + rows.y) % rows.class_count)
        if np.median(spread) < (2 if is_named else GROUPS_IN_A_CLASS):
            return False
    if is_named:
        return len(sizes) >= FEWEST_NAMED_GROUPS
    return len(sizes) >= FEWEST_GROUPS and len(rows) / len(sizes) <= LARGEST_MEAN_SIZE


def _whole_groups(groups: Array) -> Array:
    """A sample of about PROBE_ROWS rows in which rows still have others of their group."""
    groups = in_order_of_appearance(groups)
    count = groups.max() + 1
    # Groups that show up early tend to be large, so they are taken in an order of their own.
    turn = np.random.default_rng(0).permutation(count)[groups]
    order = np.argsort(turn, kind="stable")
    place_in_group = np.arange(len(order)) - np.searchsorted(turn[order], turn[order])
    most = max(PROBE_ROWS // min(SAMPLED_GROUPS, count), 2)
    return np.sort(order[place_in_group < most][:PROBE_ROWS])


def _matters(grouping: Grouping, rows: Rows, is_declared: bool) -> bool:
    """Validate both ways. `is_declared` says that the table itself calls these rows a group."""
    sample, column = _whole_groups(grouping.groups), grouping.column
    groups = np.unique(grouping.groups[sample], return_inverse=True)[1]
    # A measurement stays, since new groups have one too. A label would only be noise.
    is_read = column is not None and column.is_feature
    is_label = column is not None and (column.kind is Kind.CATEGORY or column.names_individuals)
    probe = (rows.without(column) if column and is_label else rows).probe(sample)
    new_groups = probe.residuals(probe.folds(groups))
    # Then the score may be the same both ways, but the rows prove less than their number says.
    if is_declared and go_together(new_groups, groups):
        return True
    if is_read:
        probe = probe.knowing(1.0 * (groups[:, None] == groups))
    found = gap(new_groups, probe.residuals(probe.folds()), groups)
    ratio, skill = MATERIAL if is_declared else STRIKING
    return found.is_significant and found.ratio > ratio and found.lost_skill > skill


def _is_fixed_trait(column: Column, measured: list[Column], targets: Array) -> bool:
    """Whether rows that share this measurement share another too, and their target.

    That is how a patient's height and birth weight repeat over visits that otherwise differ.
    """
    order = np.argsort(column.values, kind="stable")
    first, second = order[:-1], order[1:]
    is_same = column.values[first] == column.values[second]
    apart = np.square(targets[first] - targets[second]).sum(axis=1)
    if apart[~is_same].mean() - apart[is_same].mean() < TRAIT_GIVES_AWAY:
        return False
    shared = (other.values[first[is_same]] == other.values[second[is_same]] for other in measured)
    return sum(agreement.mean() > 0.9 for agreement in shared) > 1


def _unnamed_groupings(columns: list[Column], rows: Rows) -> Iterator[Grouping]:
    """Features with many small groups that their measurements betray, and clumps of near-copies."""
    if (near := Neighbourhoods.of(columns)) is None:
        return
    targets = targets_of(rows.y, rows.task)
    measured = [column for column in columns if column.is_feature and column.is_measurement]
    for column in columns:
        is_many = FEWEST_GROUPS <= len(column.distinct) <= len(column.known) / 1.5
        if not (column.is_feature and is_many) or column.names_individuals or measured == [column]:
            continue
        is_own = column.values[near.neighbours] == column.values[: len(near.neighbours), None]
        is_betrayed = is_own[:, 0].mean() > BETRAYED and near.gives_away(is_own, targets)
        if is_betrayed or (column.is_measurement and _is_fixed_trait(column, measured, targets)):
            yield Grouping(column.as_groups(), column)
    radius = near.radius()
    if radius is not None and near.gives_away(near.distances <= radius, targets):
        yield Grouping(near.clumps(radius), None)


def find_groups(columns: list[Column], rows: Rows, is_tally: bool) -> Grouping | None:
    """The grouping that matters, if any. `columns` are on `rows`."""
    declared = [
        column
        for column in columns
        if column.names_individuals or not column.is_feature
        if column.kind is Kind.CATEGORY or column.is_whole
    ]
    # Holding out the coarsest groups also holds out any finer ones within them.
    for column in sorted(declared, key=lambda c: (not c.names_individuals, len(c.distinct))):
        grouping = Grouping(column.as_groups(), column)
        is_plausible = _is_plausible(grouping.groups, rows, column.names_individuals)
        if is_plausible and _matters(grouping, rows, is_declared=True):
            return grouping
    if is_tally:
        return None
    unnamed = (g for g in _unnamed_groupings(columns, rows) if _is_plausible(g.groups, rows, False))
    tested = islice(unnamed, MOST_UNNAMED)
    return next((g for g in tested if _matters(g, rows, is_declared=False)), None)
