"""Experiments: machine decision makers, peers, the runner and its statistics."""

from desdeo_lemoo.study.answers import hundred_study, region_study
from desdeo_lemoo.study.cases import CASES, Case, pymoo_cases
from desdeo_lemoo.study.compare import compare_optimisers, compare_study, search_study
from desdeo_lemoo.study.decision import decision_study
from desdeo_lemoo.study.decision_makers import Linear, MachineDecisionMaker, Multiplicative, Sigmoid, Tchebycheff
from desdeo_lemoo.study.optimisers import Lemoo, standard_optimisers
from desdeo_lemoo.study.paper import paper_study
from desdeo_lemoo.study.ranking import ranking_study
from desdeo_lemoo.study.runner import Runner
from desdeo_lemoo.study.speed import speed_study
from desdeo_lemoo.study.trial import Trial

STUDIES = {
    "compare": compare_study,
    "hundred": hundred_study,
    "decision": decision_study,
    "search": search_study,
    "regions": region_study,
    "ranking": ranking_study,
    "speed": speed_study,
    "paper": paper_study,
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
