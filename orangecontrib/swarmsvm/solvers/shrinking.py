"""Solving a large problem through smaller ones, with the other variables held still.

Variables that sit on a bound and show no sign of leaving it are set aside (shrinking). What is
left is improved by a method that works on a dense block, or, if it is still too large for that,
one working set at a time. A level rejoins its parent well before it is solved, so a wrong guess
costs little.
"""

from collections.abc import Callable, Iterator

import numpy as np

from ..base.arrays import Array
from ..gram.matrix import KernelOperator, LazyRows, Square
from ..gram.rounded import RoundedGram
from .box import Box, Survey
from .certificate import certify, decision_unit
from .gradient import Gradient
from .momentum import Momentum
from .problem import DualProblem, Form
from .solver import SolveContext, Step

# (K, gradient, β, lower, upper, tol, steps) -> the steps taken, in place; fewer means it is done
Improve = Callable[..., int]
# (the variables, gradient, β, box, tol, the steps just taken), which changes β in place
Polish = Callable[[Array, Array, Array, Box, float, int], None]

WORKING_SET = 384, 1024  # the fewest and the most variables; it grows while it needs many steps
SPARE = 0.3  # held variables kept for each loose one: those closest to leaving their bound
ALWAYS_SPARE = 30  # and this many more
REACH = 0.3  # but none that is held by more than this many violations
FEWEST_TO_SHRINK = 48  # variables; on fewer, a step costs no more than its bookkeeping
FEWEST_WHILE_EASY = 1600  # before the steps crawl, these are solved in the time of one shrinking
FEWEST_IF_HELD = 2400  # whose rows a smaller level would compute again
HEAD_START = 250  # the fewest rows worth a rough first solution
FREE_GROWTH = 3  # from the head start to four times its rows
ROUGH = 0.4  # its tolerance, as a share of the usual gradient
KEPT_SHARE = 0.55  # shrink only when at most this share of the variables stays
REJOIN = 0.1  # a shrunk level ends when it has cut the violation to this share
ROUND = 0.1  # and a working set, to this share
MARGIN_STAGE = 0.03  # a free margin is measured again when the violation is cut to this share
CHUNK_WORK = 4e7  # matrix entries read between two signs of life
LONG_CHUNK = 12  # times the usual, once the steps crawl, to let momentum build up
CRAWLING_KEPT_SHARE = 0.75  # beside its many steps, shrinking is cheap
COPIED_SHARE = 0.5  # of a large stored matrix, whose copy takes more memory
INSIDE = 0.98  # of the tolerance, so that rounding can't fail the certificate


def _active(survey: Survey, share: float, fewest: int) -> Array | None:
    """The variables to shrink to, if they are few enough for that to pay."""
    size = len(survey.hold)
    if size <= fewest or survey.loose > share * size:
        return None
    most = int(survey.loose * (1 + SPARE)) + ALWAYS_SPARE
    active = (survey.hold <= REACH * survey.violation).nonzero()[0]
    if len(active) > most:
        hold = survey.hold[active]
        active = active[hold <= np.partition(hold, most)[most]]
    return active if len(active) <= share * size else None


class Shrinking:
    """Iterate over it for the steps of `improve`, applied to the variables that matter.

    `dense` is the most variables for which the block is formed: of the whole problem, and of a
    shrunk one. `quadratic` says that a step of `improve` reads the whole block, not two rows.
    `polish` follows steps that left the block unsolved. `momentum` suits convex problems.
    With more than `most_free` free variables it stops, until it is told to `carry_on`.
    """

    def __init__(
        self,
        problem: DualProblem,
        run: SolveContext,
        improve: Improve,
        dense: tuple[int, int] | None = None,
        quadratic: bool = False,
        polish: Polish | None = None,
        momentum: bool = False,
        most_free: float = np.inf,
    ) -> None:
        self.problem, self.run = problem, run
        self.improve, self.quadratic, self.polish = improve, quadratic, polish
        self.momentum, self.most_free = momentum, most_free
        self.dense = dense or (problem.size, problem.size)
        self.beta = run.gradient.beta.copy()
        self.steps = 0
        self._box = problem.box
        self._row_count = int(problem.rows[-1]) + 1
        self._most_steps = np.inf
        self.is_crowded = False  # whether `most_free` has stopped it
        if problem.form is Form.TOTALS and not self.beta.any():
            self.beta = self._box.filled(problem.totals, problem.linear)

    def __iter__(self) -> Iterator[Step]:
        # The certificate may find what a round missed, but not again and again.
        for _ in range(3):
            before = self.steps
            yield from self.towards(INSIDE * self.run.tol, self.run.gradient.gram)
            if self.steps == before or self.is_crowded:
                return

    def towards(
        self, tol: float, gram: KernelOperator, noise: float = 0.0, most_steps: float = np.inf
    ) -> Iterator[Step]:
        """Steps on this form of the matrix, until the violation is under `tol` or its `noise`."""
        self._most_steps = most_steps
        everything = np.arange(self.problem.size)
        for goal in self._goals(tol, gram, noise):
            for _ in self._level(everything, self.run.gradient, gram, goal, self.dense[0]):
                yield Step(self.beta, self.steps, worth_checking=False)
        yield Step(self.beta, self.steps, worth_checking=not self.is_crowded)

    def carry_on(self) -> None:
        """Lift the limit on free variables."""
        self.most_free, self.is_crowded = np.inf, False

    def _goes_on(self, steps_before: int) -> bool:
        """Whether to start another round, after one that began at `steps_before`."""
        return steps_before < self.steps < self._most_steps and not self.is_crowded

    def _goals(self, tol: float, gram: KernelOperator, noise: float) -> Iterator[float]:
        """Violations to reach in turn. A tolerance in margins needs the margin found first."""
        if not self.problem.has_free_margin:
            yield max(tol, noise)
            return
        before = -1
        while self._goes_on(before):
            before = self.steps
            self.run.gradient(self.beta, gram)
            found = certify(self.problem, self.beta, self.run.gradient, np.inf)
            unit = decision_unit(self.problem, found.margin)
            yield max(unit * max(tol, MARGIN_STAGE * found.violation), noise)

    def head_start(self, gram: KernelOperator) -> Iterator[Step]:
        """Roughly solve for the first quarter of the rows, itself after a head start.

        Shrinking then knows from the outset which variables matter.
        """
        problem, rows = self.problem, self.problem.rows
        if problem.form is Form.TOTALS and self._box.groups == 1:
            # The first point's gradient is a density estimate, and the rows where it is lowest
            # are most of a one-class SVM's support.
            self.beta = self._box.filled(problem.totals, self.run.gradient(self.beta, gram))
        if problem.size <= 1.5 * self.dense[0] or problem.form is not Form.ZERO_SUM:
            return
        counts, count = [], self._row_count
        while (count := count // 4) > HEAD_START:
            counts.append(count)
        tol = ROUGH * np.abs(problem.linear).mean()
        for count in reversed(counts):
            index = np.flatnonzero(rows < count)
            gradient = Gradient(gram.subset(index), np.zeros(len(index)), problem.linear[index])
            for _ in self._level(index, gradient, gradient.gram, tol, self.dense[0]):
                yield Step(self.beta, self.steps, worth_checking=False)
        free = np.count_nonzero(self._box.is_free(self.beta))
        self.is_crowded = bool(FREE_GROWTH * free > self.most_free)

    def _level(
        self, index: Array, gradient: Gradient, gram: KernelOperator, tol: float, dense: int
    ) -> Iterator[None]:
        """Solve for the variables `index`, and yield now and then as a sign of life."""
        box, size = self._box.part(index), len(index)
        kept, room, before = index[:0], WORKING_SET[0], -1
        momentum, visited = None, 0
        while self._goes_on(before):
            before = self.steps
            beta = self.beta[index]
            if size > self.most_free and np.count_nonzero(box.is_free(beta)) > self.most_free:
                self.is_crowded = True
                return
            g = gradient(beta, gram)
            survey = box.survey(g, beta)
            if not survey.violation >= tol:
                return
            if (active := _active(survey, *self._shrinking_rule(gram))) is not None:
                part = gradient.part(active, gram)
                goal = max(tol, REJOIN * survey.violation)
                yield from self._level(index[active], part, part.gram, goal, self.dense[1])
                if self.is_crowded:  # the gradient will catch up on a quicker matrix
                    return
                part(self.beta[index[active]])
                gradient.rejoin(active, part, gram)
            elif size <= dense or gram.is_held:
                gram = gram.held()
                wanted = self._chunk(size // gram.copies)
                yield from self._improve(index, gram.square(), g.copy(), beta, box, tol, wanted)
            else:
                chosen = box.working_set(g, beta, kept, room)
                moved, own_box = beta[chosen], box.part(chosen)
                goal = max(0.5 * tol, ROUND * survey.violation)
                yield from self._improve(
                    index[chosen], gram.square(chosen), g[chosen], moved, own_box, goal, 4 * room
                )
                # Halfway to three variables for each step taken, in whole vectors.
                room = (room + 3 * (self.steps - before)) // 128 * 64
                room = min(max(room, WORKING_SET[0]), WORKING_SET[1])
                kept = chosen[own_box.is_free(moved)][-2 * room // 3 :]
                if self._is_crawling:
                    momentum = momentum or Momentum(beta, g, box)
                    if (visited := visited + room) >= size:  # one push for each sweep
                        self._push(momentum, index, gradient, gram)
                        visited = 0
            yield None

    def _shrinking_rule(self, gram: KernelOperator) -> tuple[float, int]:
        """The largest share of the variables that may stay, and the fewest worth shrinking."""
        if isinstance(gram, RoundedGram) and gram.size > FEWEST_IF_HELD * gram.copies:
            return COPIED_SHARE / gram.copies, FEWEST_TO_SHRINK
        if self._is_crawling:
            return CRAWLING_KEPT_SHARE / gram.copies, FEWEST_TO_SHRINK
        needs_block = not gram.is_held and gram.error_bounds is None  # float32 computes only rows
        if needs_block or not self.momentum:
            return KEPT_SHARE, FEWEST_TO_SHRINK
        return KEPT_SHARE, FEWEST_IF_HELD if gram.is_held else FEWEST_WHILE_EASY

    def _push(
        self, momentum: Momentum, index: Array, gradient: Gradient, gram: KernelOperator
    ) -> None:
        """Carry on the move that the last working sets made."""
        beta = self.beta[index]
        g = gradient(beta, gram).copy()
        variables, corrections = momentum.push(beta, g)
        gradient.jump(beta - np.bincount(variables, corrections, len(beta)), g)
        self.beta[index] = beta

    def _chunk(self, size: int) -> int:
        """Steps on a block between two surveys: enough to dwarf one, and few enough to stop."""
        if self.quadratic:
            return min(25 + 10_000 // size, int(CHUNK_WORK / size**2) + 2)
        usual = max(size, 80_000 // size)
        if self._is_crawling:
            longest = LONG_CHUNK * min(usual, int(CHUNK_WORK / size))
            return min(max(usual, self.steps // 3), longest)
        return min(usual, int(CHUNK_WORK / size) + 2)

    @property
    def _is_crawling(self) -> bool:
        return self.momentum and self.steps > self._row_count  # an easy problem takes no more

    def _improve(
        self, index: Array, K: Square, g: Array, beta: Array, box: Box, tol: float, wanted: int
    ) -> Iterator[None]:
        if isinstance(K, LazyRows) or K.dtype == np.float32:
            box.centre(g, beta)
        began = self.steps
        goal = began + self.run.stride(began, wanted)
        pushing = {"unpushed": 0} if self._is_crawling else {}
        is_sliced = self.run.traced and not self.quadratic  # pair steps have no memory to disturb
        while True:
            steps = goal - self.steps
            if is_sliced and not pushing:
                steps = min(steps, self.steps // 3 + 1)
            taken = self.improve(K, g, beta, box.lower, box.upper, tol, steps, **pushing)
            self.steps += taken
            if self.steps == goal and self.polish:
                self.polish(index, g, beta, box, tol, goal - began)
            self.beta[index] = beta
            if taken < steps or self.steps == goal:
                return
            yield None
