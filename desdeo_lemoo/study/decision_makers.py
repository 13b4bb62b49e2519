"""Machine decision makers. A method sees their answers, never their utility."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from desdeo_lemoo.core.arrays import Floats
from desdeo_lemoo.core.errors import InputError

Utility = Callable[[Floats], Floats]
"""Normalised objectives (0 at the ideal, 1 at the nadir), a row per design, to a value that is minimised."""

SIGMOID_SHRINK = 0.95
"""Shavarani et al. (2023) scale the normalised objectives by this."""
SIGMOID_RANGES = {"level": (0.1, 0.9), "alpha": (15, 22), "beta": (7, 13)}
"""Where a random sigmoid utility's parameters are drawn from."""
WEIGHT_CONCENTRATION = 3.0
"""Of the Dirichlet distribution of random weights; it makes an objective of almost no weight rare."""
INDIFFERENCE_LEVEL = 1.05
"""A multiplicative utility's satisfaction ends just past the nadir, so that the ends of the front still differ."""
FIRST_ASPIRATION = 0.4
"""The centre of the first reference point, and the most that it moves from there. The move halves each time."""
IMAGINED_TRADES = 200


@dataclass(frozen=True, eq=False)
class Linear:
    weights: Floats

    def __call__(self, z: Floats) -> Floats:
        return z @ np.asarray(self.weights)


@dataclass(frozen=True, eq=False)
class Tchebycheff:
    """Its favourite lies inside the front."""

    weights: Floats

    def __call__(self, z: Floats) -> Floats:
        return (z * self.weights).max(axis=1)


@dataclass(frozen=True, eq=False)
class Multiplicative:
    """Each objective's satisfaction scales the others'. The value model has no such form."""

    weights: Floats

    def __call__(self, z: Floats) -> Floats:
        return 1 - np.prod(np.maximum(INDIFFERENCE_LEVEL - z, 1e-3 / (1 + np.abs(z))) ** self.weights, axis=1)


@dataclass(frozen=True, eq=False)
class Sigmoid:
    """Stewart's utility as in Shavarani et al. (2023): a loss past the level `tau` hurts more than a gain pleases."""

    weights: Floats
    tau: Floats
    alpha: Floats | float
    beta: Floats | float
    lam: Floats

    def __call__(self, z: Floats) -> Floats:
        z, tau, lam = np.clip(SIGMOID_SHRINK * z, 0, 1), np.asarray(self.tau), np.asarray(self.lam)
        alpha, beta = np.asarray(self.alpha), np.asarray(self.beta)
        gain = lam + (1 - lam) * np.expm1(-beta * (tau - z)) / np.expm1(-beta * tau)
        loss = lam * np.expm1(alpha * (1 - z)) / np.expm1(alpha * (1 - tau))
        return 1 - np.where(z < tau, gain, loss) @ np.asarray(self.weights)


def random_utility(kind: str, objectives: int, rng: np.random.Generator) -> Utility:
    weights = rng.dirichlet(np.full(objectives, WEIGHT_CONCENTRATION))
    if kind == "sigmoid":
        tau, lam = rng.uniform(*SIGMOID_RANGES["level"], (2, objectives))
        alpha, beta = (rng.uniform(*SIGMOID_RANGES[name], objectives) for name in ("alpha", "beta"))
        return Sigmoid(weights, tau, alpha, beta, lam)
    kinds: dict[str, Any] = {"linear": Linear, "tchebycheff": Tchebycheff, "multiplicative": Multiplicative}
    return kinds[kind](weights)


@dataclass(eq=False)
class MachineDecisionMaker:
    """Answers ranking and reference-point requests from a utility, with a person's biases."""

    utility: Utility
    noise: float = 0.0
    """The standard deviation added to each utility that it perceives."""
    fatigue: float = 0.0
    """What the noise grows by with each question."""
    omitted: tuple[int, ...] = ()
    """Objectives that it overlooks, and takes to be 0.5."""
    mixing: float = 0.0
    """How much of another objective it sees in each one."""
    shift: float = 0.0
    """How far a sigmoid utility's reference levels have moved."""
    seed: int = 0
    questions: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        if min(self.noise, self.fatigue) < 0 or not 0 <= self.mixing <= 1:
            raise InputError("noise and fatigue cannot be negative, and mixing is from 0 to 1.")
        self._rng, self._believed = np.random.default_rng(self.seed), self.utility
        self._best: Floats | None = None
        if self.shift:
            if not isinstance(self.utility, Sigmoid):
                raise InputError("Only a sigmoid utility has a reference level to shift.")
            self._believed = replace(self.utility, tau=np.clip(np.add(self.utility.tau, self.shift), 0.01, 0.99))

    def perceive(self, z: Floats) -> Floats:
        order = np.random.default_rng(self.seed).permutation(z.shape[1])
        other = np.empty_like(order)
        other[order] = np.roll(order, 1)  # a permutation that leaves no objective in its place
        z = (1 - self.mixing) * z + self.mixing * z[:, other]
        z[:, list(self.omitted)] = 0.5
        return self._believed(z) + self._rng.normal(0, self.noise + self.fatigue * self.questions, len(z))

    def respond(self, request: Any) -> Any:
        """Set the request's response, and return the request."""
        content = request.content
        ideal, span = content["ideal"], content["nadir"] - content["ideal"]
        if "objectives" in content:
            values = self.perceive((content["objectives"] - ideal) / span)
            tiers = [np.flatnonzero(values == value).tolist() for value in np.unique(values)]
            request.response = [tier[0] if len(tier) == 1 else tier for tier in tiers]
        else:
            seen = (
                [content["current_solution"], *content["additional_solutions"]] if "current_solution" in content else []
            )
            request.response = ideal + span * self._aspire((np.reshape(seen, (-1, len(span))) - ideal) / span)
        self.questions += 1
        return request

    def _aspire(self, seen: Floats) -> Floats:
        """The best trade that it can imagine near the best design so far. The steps shrink as it learns."""
        size = seen.shape[1]
        if len(seen):
            seen = seen if self._best is None else np.vstack([seen, self._best])
            self._best = seen[self.perceive(seen).argmin()]
        centre = np.full(size, FIRST_ASPIRATION) if self._best is None else self._best
        trades = self._rng.uniform(-1, 1, (IMAGINED_TRADES, size))
        step = FIRST_ASPIRATION / 2**self.questions
        options = np.clip(centre + step * (trades - trades.mean(axis=1, keepdims=True)), 0, 1)
        return options[self.perceive(options).argmin()]
