"""Judge an explanation by the true function, with none of its own sampling."""

import numpy as np

from desdeo_lemoo import Choice, Levels, Real, Simulation


def is_truly_good(problem, answer, designs):
    objectives, constraints = problem.model(designs)
    losses = answer.scale.sign * (objectives.reshape(len(designs), -1) - answer.objectives)
    good = (losses <= answer.explanation.region.tolerance).all(axis=1)
    return good if constraints is None else good & (constraints.reshape(len(designs), -1) >= 0).all(axis=1)


def designs_meeting(rule, space, count=20_000):
    """Uniform designs that meet a rule on real variables, and the rule's volume."""
    box = rule.box(space.names)
    lower, upper = np.maximum(box.lower, space.lower), np.minimum(box.upper, space.upper)
    designs = np.random.default_rng(5).uniform(lower, upper, (count, len(lower)))
    inside = rule.contains(designs)
    return designs[inside], np.prod(upper - lower) * inside.mean()


def shelf_outputs(share, dose, size, depth, material):
    """Oak and pine are best, and alike. Steel is as good only when it is deep, and glass never."""
    best_depth, extra = {"oak": (1, 0), "pine": (1, 0.002), "steel": (4, 0.005), "glass": (1, 0.3)}[material]
    loss = extra + 0.02 * np.log10(dose / 1e-3) ** 2 + 0.02 * (depth - best_depth) ** 2 + ((size - 20) / 100) ** 2
    return {"cost": share + loss, "sag": 1 - share + loss}


def shelf():
    variables = {
        "share": Real(0, 1),
        "dose": Real(1e-6, 1, log=True, unit="g"),
        "size": Levels([10, 16, 20, 25, 40, 80], unit="mm"),
        "depth": Real(0, 5),
        "material": Choice(["oak", "steel", "pine", "glass"]),
    }
    return Simulation(shelf_outputs, variables, minimize=["cost", "sag"], ideal=[0, 0], nadir=[1, 1])
