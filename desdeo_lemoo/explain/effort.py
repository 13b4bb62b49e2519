"""The evaluations that each part of an explanation may spend."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    """Each is a most. The tests of the region may have whatever they leave."""

    probes: int = 0
    """Designs for the hints, for the ends of idle variables, and for the other values of discrete variables."""
    trials: int = 0
    """Designs from the region that improve the models before its test."""
    exploring: int = 0
    """To look for other families."""
    first_test: int = 0
    """If it is not 0, the region has a first test of about this size, and the further rules come after that."""
    coupled_trials: int = 0
    coupled_test: int = 0
    families: int = 0
    """For the trials and tests of the families' rules."""
    spends_all: bool = True
    """Whether what is left after a certificate goes to a bolder region."""
