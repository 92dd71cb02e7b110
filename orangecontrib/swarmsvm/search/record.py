"""A search's choice as plain literals, from which the same model is trained without searching.

It holds the candidates and their weights, and no rows. Whoever keeps one must see to it that it is
used with the same rows and settings.
"""

from dataclasses import astuple
from typing import Any

import numpy as np

from ..base.jobs import Jobs
from ..kernels import BaseKernel, Kernel, Precomputed, from_literal
from .candidates import Candidate, Loss
from .committee import Committee
from .learning import segments_of
from .problem import Problem
from .result import SearchResult, conclude
from .target import Power
from .validation import Validation
from .widths import LearntKernels, LearntTrees, Tuning

Record = dict[str, Any]
PLAIN_FIELDS = "family", "C", "epsilon", "balance", "features", "repair", "handicap"


def _with_matrix(kernel: Kernel, source: Kernel | None) -> Kernel:
    """The user's own matrix is not part of a record, but of their kernel."""
    own = next((f for f in source.factors if isinstance(f, Precomputed)), None) if source else None

    def change(factor: BaseKernel) -> BaseKernel:
        if not isinstance(factor, Precomputed):
            return factor
        return factor.replace(matrix=own and own.matrix, rows=own and own.rows)

    return kernel.map(change)


def _literal(candidate: Candidate) -> Record:
    literal = {name: getattr(candidate, name) for name in PLAIN_FIELDS}
    literal["loss"] = candidate.loss.value
    literal["power"] = candidate.power and list(map(float, astuple(candidate.power)))
    if candidate.learnt is None:
        return literal | {"kernel": _with_matrix(candidate.kernel, None).to_literal()}
    read = sorted({column for f in candidate.kernel.factors for column in f.columns or ()})
    return literal | {
        "learnt": candidate.learnt.name,
        "tuning": list(candidate.tuning),
        "columns": read if candidate.features else None,
    }


def _candidate(
    literal: Record, learnt: dict[str, LearntKernels], given: Kernel | None
) -> Candidate:
    fields = {name: literal[name] for name in PLAIN_FIELDS}
    fields["loss"] = Loss(literal["loss"])
    fields["power"] = literal["power"] and Power(*literal["power"])
    if "learnt" not in literal:
        return Candidate(kernel=_with_matrix(from_literal(literal["kernel"]), given), **fields)
    kernels, tuning = learnt[literal["learnt"]], Tuning(*literal["tuning"])
    kernel = tuning.of(kernels.final)
    if literal["columns"]:
        kernel = kernel.on(literal["columns"])
    return Candidate(kernel=kernel, learnt=kernels, tuning=tuning, **fields)


def record_of(result: SearchResult) -> Record:
    """Lists, dicts, strings and numbers."""
    candidates = [trial.candidate for trial in result.committee.trials]
    learnt = {c.learnt.name: c.learnt for c in candidates if c.learnt is not None}
    return {
        "candidates": list(map(_literal, candidates)),
        "weights": result.committee.weights.tolist(),
        "learnt": {name: [own.form, own.logs.tolist()] for name, own in learnt.items()},
        "rung": result.rung,
        "is_whole": result.is_whole,
    }


def replay(problem: Problem, record: Record) -> SearchResult:
    """The recorded result: its candidates are validated and trained again, and nothing else."""
    learnt = {}
    if record["learnt"] and (segments := segments_of(problem.data)) is not None:
        for name, (form, logs) in record["learnt"].items():
            kind = LearntTrees if form == LearntTrees.FORM else LearntKernels
            learnt[name] = kind(name, form, segments, np.array(logs))
    candidates = [_candidate(own, learnt, problem.plan.kernel) for own in record["candidates"]]
    validation = problem.validation(record["rung"])
    with Jobs(validation) as jobs:
        found = jobs.map(Validation.trial_and_machine, candidates)
    validation.forget()
    committee = Committee([trial for trial, _ in found], np.array(record["weights"]))
    ready = {trial: machine for trial, machine in found if machine}
    return conclude(problem, committee, validation, ready, np.inf if record["is_whole"] else None)
