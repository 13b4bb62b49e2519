"""Experiments: machine decision makers, peers, the runner and its statistics."""

from desdeo_lemoo.study.cases import CASES, Case
from desdeo_lemoo.study.compare import compare_optimisers, compare_study
from desdeo_lemoo.study.decision_makers import Linear, MachineDecisionMaker, Multiplicative, Sigmoid, Tchebycheff
from desdeo_lemoo.study.hundred import hundred_study
from desdeo_lemoo.study.optimisers import Lemoo, standard_optimisers
from desdeo_lemoo.study.paper import paper_study
from desdeo_lemoo.study.pymoo_cases import pymoo_cases
from desdeo_lemoo.study.ranking_study import ranking_study
from desdeo_lemoo.study.region_study import region_study
from desdeo_lemoo.study.runner import Runner
from desdeo_lemoo.study.search_study import search_study, speed_study
from desdeo_lemoo.study.trial import Trial

STUDIES = {
    "paper": paper_study,
    "compare": compare_study,
    "hundred": hundred_study,
    "ranking": ranking_study,
    "search": search_study,
    "regions": region_study,
    "speed": speed_study,
}

__all__ = [
    "CASES",
    "STUDIES",
    "Case",
    "Lemoo",
    "Linear",
    "MachineDecisionMaker",
    "Multiplicative",
    "Runner",
    "Sigmoid",
    "Tchebycheff",
    "Trial",
    "compare_optimisers",
    "pymoo_cases",
    "standard_optimisers",
]
