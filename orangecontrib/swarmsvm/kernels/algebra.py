"""The kernel algebra. Every kernel is a weighted sum of products of simple kernels."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from ..base import codes, limits
from ..base.arrays import Array, Matrix
from ..base.settings import Settings, Spec, specs
from ..base.storage import stored
from ..encoding import Encoding
from .scaling import SCALINGS, FeatureMap

if TYPE_CHECKING:
    from .fitted import FittedKernel

KINDS: dict[str, type["BaseKernel"]] = {}
WEIGHT = Spec(1.0, "Weight", "Negative weights can make the kernel indefinite.", search=(-1, 1))


class Term(NamedTuple):
    """A weighted product of simple kernels."""

    weight: float
    factors: tuple["BaseKernel", ...]


class Instruction(NamedTuple):
    """One row of the compiled evaluator's program; see `codes`."""

    shape: int
    a: float
    b: float = 0.0
    p: float = 1.0
    inner_gamma: float = 0.0

    def for_shape(self) -> tuple[int, float, float, float]:
        """The leading arguments of `loops.tiles.shape`."""
        return self.shape, float(self.a), float(self.b), float(self.p)


class Parameter(NamedTuple):
    """One searchable number. Logarithmic ones have their value and range as log₁₀."""

    name: str
    label: str
    value: float
    low: float
    high: float
    spec: Spec

    def decode(self, value: float) -> float:
        """The setting that a searched value stands for."""
        if self.spec.logarithmic:
            return float(np.clip(10.0**value, self.spec.low, self.spec.high))
        return round(value) if self.spec.whole else float(value)


@dataclass(frozen=True)
class Kernel(Settings):
    """A weighted sum of products of simple kernels. Build one with +, − and *."""

    @property
    def terms(self) -> tuple[Term, ...]:
        """The products, each with its weight."""
        raise NotImplementedError

    @property
    def factors(self) -> list["BaseKernel"]:
        """The simple kernels of all the terms, in order."""
        return [factor for term in self.terms for factor in term.factors]

    @property
    def is_psd(self) -> bool:
        """Whether the kernel is positive semidefinite by construction, on any data."""
        return all(term.weight >= 0 for term in self.terms) and all(f.is_psd for f in self.factors)

    @property
    def is_learnt(self) -> bool:
        """Whether a term has seen its rows' targets, and is tied to its columns."""
        return any(factor.comes_from_learning for factor in self.factors)

    def __add__(self, other: "Kernel") -> "Kernel":
        return Mixture(self.terms + other.terms) if isinstance(other, Kernel) else NotImplemented

    def __radd__(self, other: int) -> "Kernel":
        return self if other == 0 else NotImplemented  # for sum()

    def __neg__(self) -> "Kernel":
        return self * -1.0

    def __sub__(self, other: "Kernel") -> "Kernel":
        return self + -other

    def __mul__(self, other: "Kernel | float") -> "Kernel":
        if isinstance(other, Kernel):
            pairs = ((a, b) for a in self.terms for b in other.terms)
            return Mixture(
                tuple(Term(a.weight * b.weight, a.factors + b.factors) for a, b in pairs)
            )
        if isinstance(other, Real):
            return Mixture(tuple(Term(weight * other, factors) for weight, factors in self.terms))
        return NotImplemented

    __rmul__ = __mul__

    def __str__(self) -> str:
        text = ""
        for weight, factors in self.terms:
            sign = " − " if weight < 0 else " + "
            size = "" if abs(weight) == 1 else f"{float(f'{abs(weight):.3g}'):g}·"
            text += sign + size + "·".join(factor.formula for factor in factors)
        return text[3:] if text.startswith(" + ") else "−" + text[3:]

    def map(self, change: Callable[["BaseKernel"], "BaseKernel"]) -> "Kernel":
        """The same structure, with every simple kernel changed."""
        return Mixture(tuple(Term(t.weight, tuple(map(change, t.factors))) for t in self.terms))

    def on(self, columns: Iterable[int | str]) -> "Kernel":
        """This kernel on chosen columns only, given by position or name."""
        chosen = (columns,) if isinstance(columns, str) else tuple(columns)
        return self.map(lambda factor: factor.on(chosen))

    def located(self, encoding: Encoding) -> "Kernel":
        """A kernel on a table's columns, as one on the encoded columns."""
        return self.map(lambda factor: factor.located(encoding))

    def named(self, encoding: Encoding) -> "Kernel":
        """The reverse of `located`."""
        return self.map(lambda factor: factor.named(encoding))

    def scaled(self, scaling: str | None) -> "Kernel":
        """This kernel with `scaling` in the terms that have none of their own."""
        return self.map(lambda f: f if f.scaling or not f.scalable else f.replace(scaling=scaling))

    def fit(self, X: Matrix, y: Array | None = None) -> "FittedKernel":
        """Set automatic widths and scalings from the rows X, whose targets are y."""
        from .fitted import FittedKernel

        return FittedKernel.of_input(self, X, y)

    def __call__(self, X: Matrix, Z: Matrix | None = None) -> Array:
        """The kernel matrix. Automatic widths come from Z, the training side, if it is given."""
        return self.fit(X if Z is None else Z)(X, Z)

    def parameters(self) -> list[Parameter]:
        """The numbers that a search may tune. An automatic width counts as 1 until it is fitted."""
        raise NotImplementedError

    @property
    def theta(self) -> Array:
        """The values of `parameters`."""
        return np.array([parameter.value for parameter in self.parameters()])

    @property
    def bounds(self) -> Array:
        """The low and high end of each of `parameters`."""
        return np.array([(p.low, p.high) for p in self.parameters()]).reshape(-1, 2)

    def with_theta(self, theta: Iterable[float]) -> Self:
        """This kernel with other values of `parameters`."""
        pairs = zip(self.parameters(), theta, strict=True)
        return self.replace(**{parameter.name: parameter.decode(x) for parameter, x in pairs})

    def to_literal(self) -> list[dict[str, Any]]:
        """Lists, dicts, strings and numbers, which `from_literal` reads back."""
        return [
            {"weight": weight, "factors": [factor.literal() for factor in factors]}
            for weight, factors in self.terms
        ]


@dataclass(frozen=True)
class BaseKernel(Kernel):
    """A function of one measure between two rows."""

    _: KW_ONLY
    columns: tuple[int | str, ...] | None = None
    scaling: str | None = Spec(
        None, "Scaling", "How this term scales its features.", choices=SCALINGS, blank="Trainer's"
    ).field(advanced=True)

    kind: ClassVar[str]
    title: ClassVar[str]
    pattern: ClassVar[str]  # the formula, with the settings as format fields
    comes_from_learning: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if not hasattr(cls, "kind"):  # only a base for others
            return
        if cls.kind in KINDS:
            # A user's subclass must neither replace its parent in saved files, nor be saved as it.
            cls.kind = f"{cls.__module__}.{cls.__qualname__}"
            cls.__reduce__ = object.__reduce__  # type: ignore[method-assign]
            KINDS[cls.kind] = cls
        else:
            KINDS[cls.kind] = stored(f"kernel/{cls.kind}")(cls)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.columns is not None:
            chosen = tuple(c if isinstance(c, str) else int(c) for c in self.columns)
            if not chosen:
                raise ValueError("A kernel term needs at least one column.")
            object.__setattr__(self, "columns", chosen)

    @property
    def measure(self) -> int:
        """What is measured between two rows; see `codes`."""
        return codes.SQUARED

    @property
    def row_form(self) -> str:
        """What is done to each row before it is measured; see `scaling.ROW_FORMS`."""
        return ""

    @property
    def scalable(self) -> bool:
        """Whether the trainer's scaling applies."""
        return True

    @property
    def is_psd(self) -> bool:
        return True

    @property
    def view_key(self) -> tuple[Any, ...]:
        """Equal for factors that see the rows in the same way."""
        return self.columns, self.scaling, self.row_form

    def own_view(self) -> FeatureMap | None:
        """How this kernel sees the rows, if that isn't fitted to them."""
        return None

    def instruction(self) -> Instruction:
        """What the compiled evaluator does with the measure."""
        raise NotImplementedError

    def on(self, columns: Iterable[int | str]) -> Self:
        return self.replace(columns=(columns,) if isinstance(columns, str) else tuple(columns))

    def located(self, encoding: Encoding) -> Self:
        if self.columns is None:
            return self
        return self.replace(columns=tuple(encoding.columns_of(self.columns)))

    def named(self, encoding: Encoding) -> Self:
        if self.columns is None:
            return self
        owners = np.unique(encoding.owners[np.array(self.columns)])
        return self.replace(columns=tuple(encoding.schema.names[i] for i in owners))

    def with_width(self, spread: "Spread") -> "BaseKernel":
        """This kernel with its automatic width set."""
        return self

    @property
    def terms(self) -> tuple[Term, ...]:
        return (Term(1.0, (self,)),)

    @property
    def factors(self) -> list["BaseKernel"]:
        return [self]

    def map(self, change: Callable[["BaseKernel"], "BaseKernel"]) -> Kernel:
        return change(self)

    @property
    def formula(self) -> str:
        """As the user reads it, with its scaling and columns."""
        symbols = {"gamma": "γ", "sigma": "σ"}
        values = {name: getattr(self, name) for name in specs(type(self))}
        shown = {
            name: f"{value:.3g}" if isinstance(value, float) else value or symbols.get(name)
            for name, value in values.items()
        }
        text = self.pattern.format(**shown).replace("+ -", "− ").replace(" + 0)", ")")
        notes = [SCALINGS[self.scaling].lower()] if self.scaling not in (None, "none") else []
        if self.columns:
            few = len(self.columns) <= 5
            notes += map(str, self.columns) if few else [f"{len(self.columns)} columns"]
        return f"{text}[{', '.join(notes)}]" if notes else text

    def parameters(self) -> list[Parameter]:
        found = []
        for name, spec in specs(type(self)).items():
            if spec.search:
                value, (low, high) = getattr(self, name), spec.search
                if spec.logarithmic:  # the range is relative to the value
                    value = math.log10(value or 1.0)
                    low, high = value + math.log10(low), value + math.log10(high)
                found.append(
                    Parameter(name, spec.label, value, min(low, value), max(high, value), spec)
                )
        return found

    def literal(self) -> dict[str, Any]:
        """Its kind and settings, which `factor_from_literal` reads back."""
        values = {name: getattr(self, name) for name in specs(type(self))}
        return {"kind": self.kind, **values, "columns": self.columns and list(self.columns)}


class Spread(NamedTuple):
    """The size of the training rows, from which automatic widths are set."""

    variances: Callable[[], Array]
    mean_square: Callable[[Instruction], float]  # of an instruction's values on sampled pairs

    @property
    def total(self) -> float:
        """The variances' sum, or 1 if nothing varies."""
        return float(self.variances().sum()) or 1.0


@stored("kernel/mixture")
@dataclass(frozen=True)
class Mixture(Kernel):
    """Its settings are named by position: `w0` for a weight, `k1__gamma` for a factor's."""

    parts: tuple[Any, ...]

    def __post_init__(self) -> None:
        parts = tuple((WEIGHT.check("weight", w), tuple(factors)) for w, factors in self.parts)
        if not parts or not all(factors for _, factors in parts):
            raise ValueError("A kernel needs at least one term.")
        count = sum(len(factors) for _, factors in parts)
        limits.require_at_most(count, limits.KERNEL_TERMS, "kernel terms", "Remove some.")
        object.__setattr__(self, "parts", parts)

    @property
    def terms(self) -> tuple[Term, ...]:
        return tuple(Term(*part) for part in self.parts)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params: dict[str, Any] = {f"w{i}": term.weight for i, term in enumerate(self.terms)}
        for i, factor in enumerate(self.factors):
            params |= {f"k{i}__{name}": value for name, value in factor.get_params().items()}
        return params

    def replace(self, **changes: Any) -> Self:
        self.require_known(changes)
        values = self.get_params() | changes
        factors = (
            factor.replace(**{name: values[f"k{i}__{name}"] for name in factor.get_params()})
            for i, factor in enumerate(self.factors)
        )
        parts = [
            (values[f"w{i}"], [next(factors) for _ in term.factors])
            for i, term in enumerate(self.terms)
        ]
        return type(self)(tuple(parts))

    def parameters(self) -> list[Parameter]:
        # A search keeps each weight's sign, so a semidefinite kernel stays so.
        found = [
            Parameter(f"w{i}", f"Weight {i + 1}", w, min(0.0, 2 * w), max(0.0, 2 * w), WEIGHT)
            for i, (w, _) in enumerate(self.terms)
            if len(self.terms) > 1
        ]
        for i, factor in enumerate(self.factors):
            found += [
                p._replace(name=f"k{i}__{p.name}", label=f"{p.label} {i + 1}")
                for p in factor.parameters()
            ]
        return found


def factor_from_literal(literal: Mapping[str, Any]) -> BaseKernel:
    """The reverse of `BaseKernel.literal`."""
    settings = dict(literal)
    kind = settings.pop("kind")
    if kind not in KINDS:
        raise ValueError(f"There is no kernel named {kind!r}.")
    return KINDS[kind](**settings)


def sum_of(terms: Iterable[tuple[float, Iterable[BaseKernel]]]) -> Kernel:
    """A lone factor of weight 1 stands for itself."""
    kernel = Mixture(tuple(terms))
    is_simple = len(kernel.factors) == 1 and kernel.terms[0].weight == 1
    return kernel.factors[0] if is_simple else kernel


def from_literal(literal: Iterable[Mapping[str, Any]]) -> Kernel:
    """The reverse of `Kernel.to_literal`."""
    return sum_of((t["weight"], map(factor_from_literal, t["factors"])) for t in literal)
