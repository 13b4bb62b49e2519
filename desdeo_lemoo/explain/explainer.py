"""The order of work in explaining a solution: probe, try out, test, and put the findings together."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from desdeo_lemoo.core.arrays import Floats, Rows
from desdeo_lemoo.evaluation.evaluator import Evaluating, Evaluator
from desdeo_lemoo.explain import families
from desdeo_lemoo.explain.advice.probing import REACHES, probe_trade_offs
from desdeo_lemoo.explain.advice.trade_offs import best_trade_off
from desdeo_lemoo.explain.explanation import RuleSetExplanation
from desdeo_lemoo.explain.goodness import Goodness
from desdeo_lemoo.explain.obstacles import obstacles
from desdeo_lemoo.explain.regions.binomial import ERROR_ALLOWANCE, LEAST_PRECISION, BinomialTest, fewest_samples
from desdeo_lemoo.explain.regions.box_finder import POOR_SHARE, BoxFinder, swaps
from desdeo_lemoo.explain.regions.certify import BOLD_LEVEL, LEVEL_WITH_RETRY, Certifier, try_out
from desdeo_lemoo.explain.regions.claims import Claim, Evidence, Examiner
from desdeo_lemoo.explain.regions.coupling import coupled_claim
from desdeo_lemoo.explain.regions.cut_box import CutBox
from desdeo_lemoo.explain.regions.describe import describe_region
from desdeo_lemoo.explain.regions.estimate import estimated_claim
from desdeo_lemoo.explain.regions.margins import Margins
from desdeo_lemoo.explain.regions.shown import centre_of, middle, needs_checking, shortened, sits_on
from desdeo_lemoo.explain.regions.text import TEST_TOO_SMALL
from desdeo_lemoo.explain.rules import FROM_POPULATION, Ranges, Rule
from desdeo_lemoo.explain.sensitivity import sensitivity
from desdeo_lemoo.explain.solution import Solution
from desdeo_lemoo.models.learners.rules import RuleLearner
from desdeo_lemoo.preferences.fitness import Achievement

FAMILY_TRIALS, FAMILY_SAMPLES, LEAST_FAMILY_SAMPLES = 10, 30, 20  # tuned
RETEST_LEVEL = 0.5
"""The share of the allowance that a further rule's second test may risk."""
MOST_DRIFT = 0.25  # tuned
"""If the region's last test finds a better solution, its claim may raise the tolerance by this share to stay true."""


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


@dataclass(eq=False)
class Explainer:
    solution: Solution
    examiner: Examiner

    def __post_init__(self) -> None:
        self.archive, self.space, self.rng = self.solution.archive, self.solution.archive.space, self.examiner.rng
        self.finder = BoxFinder(self.solution.goodness, self.solution.row, self.rng)
        self.certifier = Certifier(self.solution, self.finder, self.examiner)
        self._coupled: Claim | None = None
        self._families: list[tuple[int, Claim]] = []

    @property
    def has_region(self) -> bool:
        return self.space.dimension > 0 and self.solution.design.feasible

    @property
    def _is_certified(self) -> bool:
        return self.certifier.best is not None and self.certifier.best.certified

    @property
    def useful_probes(self) -> int:
        """How many evaluations the hints and the other values of discrete variables could use."""
        if not self.has_region:
            return 0
        per_hint = len(REACHES) * self.archive.runs_to_compare
        others = swaps(self.solution.goodness, self.solution.row)
        return per_hint * len(self.solution.goal.scale.names) + 2 * len(others)

    def investigate(self, effort: Effort, learner: RuleLearner) -> Evaluating[None]:
        """Whatever may find a better solution comes before the tests, and the region's own test comes last."""
        solution, evaluator, certifier = self.solution, self.examiner.evaluator, self.certifier
        if not self.has_region or self.examiner.should_stop() or (self._is_certified and not effort.spends_all):
            return
        probes = evaluator.share(effort.probes)
        if probes.remaining:
            yield from probes.start(self.space.designs_near(self.finder.idle_ends()))
        if others := swaps(solution.goodness, solution.row)[: probes.remaining // 2]:
            yield from probes.start(np.array(others))
        yield from evaluator.reserve_for(probes.remaining, lambda share: probe_trade_offs(solution, share, self.rng))
        certifier.follow_solution()
        if effort.exploring and self.archive.is_decisive:
            look = partial(families.look_for_families, solution.goodness, self.finder.shape(POOR_SHARE), learner)
            yield from evaluator.reserve_for(effort.exploring, lambda share: look(share, self.rng))
            certifier.follow_solution()
        spare = self._spare(effort)
        yield from try_out(self.finder, self.examiner, effort.trials - spare, solution)
        if effort.first_test:
            least = fewest_samples(LEVEL_WITH_RETRY * ERROR_ALLOWANCE)
            yield from certifier.test(max(effort.first_test, least), is_last=False)
            if not self._is_certified:
                yield from certifier.test_until_certified()
            if certifier.best and self._is_certified:
                yield from self._further_rules(effort, certifier.best.box, spare)
        yield from certifier.test_until_spent(spare, is_bold=effort.spends_all)

    def explanation(self, population: Rows, untested: str, may_evaluate: bool) -> Evaluating[RuleSetExplanation]:
        """`untested` says why the region had no test, if it had none."""
        solution, archive, space = self.solution, self.archive, self.space
        evaluator = self.examiner.evaluator if may_evaluate else None
        yield from self.examiner.evaluator.until_quiet()
        self.certifier.follow_solution()
        claim, reason = yield from self._region_claim(untested, evaluator)
        margins = self.finder.fit() if self.finder.is_fitted else None
        printed = yield from self._printed(claim, margins, evaluator)
        yield from self.examiner.evaluator.until_quiet()
        if solution.update():  # the rounded design is the better one, or else one that nobody asked for
            if not solution.is_served_by(claim, MOST_DRIFT):
                return (yield from self.explanation(population, untested, may_evaluate=False))
            printed = solution.variables
        coupled = [self._coupled] if self._coupled and self._still_holds(self._coupled) else []
        others = (yield from self._other_families([c.box for c in (claim, *coupled)])) if self.has_region else []
        goodness = solution.goodness
        for each in (claim, *coupled, *(c for _, c in others if c is not None)):
            goodness = goodness.covering(each.goodness)
        region = describe_region(replace(claim, goodness=goodness), printed, margins, reason)
        found = tuple(families.family_of(row, c, claim.box, goodness) for row, c in others)
        rules = [*map(Rule.stating, (claim, *coupled)), *(family.rule for family in found if family.rule)]
        has_rule = claim.precision >= LEAST_PRECISION
        designs = archive.designs[np.append(population, solution.row)]
        design, scale = solution.design, solution.goal.scale
        limits, reliability = solution.goal.hard_limits, solution.reliability
        hints = [best_trade_off(archive, scale, design, i, limits, reliability) for i in range(len(scale.names))]
        from_reference = solution.may_move and isinstance(solution.goal.fitness, Achievement)
        return RuleSetExplanation(
            space,
            scale.names,
            solution.variables,
            printed,
            region,
            tuple(rules) if has_rule else (),
            Ranges.of_region(region, claim.precision if has_rule else FROM_POPULATION, designs),
            families=found if has_rule else tuple(replace(family, rule=None) for family in found),
            hints=tuple(hint for hint in hints if design.feasible and hint.reference is not None),
            sensitivity=sensitivity(goodness, solution.row, self.rng) if archive.succeeded(solution.row) else None,
            obstacles=obstacles(solution.goal, margins) if margins and from_reference else None,
            noisy=archive.noisy,
            allowance=self.examiner.allowance.left,
            reliability=reliability,
            centre=centre_of(claim.box, solution) if self.has_region else None,
            sits_on=sits_on(solution, margins) if margins and design.feasible else (),
        )

    def go_on_from(self, old: RuleSetExplanation, goodness: Goodness) -> None:
        """Take over an explanation's rules, and what their tests showed of the designs that were then called good."""
        region = old.region
        if (region.lower < region.upper).any():
            self.finder.box = region.cut_box.cube
        if old.allowance is not None and region.lower_bound is not None:
            evidence: Evidence = "all" if any(rule.evidence == "all" for rule in old.rules[:1]) else "samples"
            good = round((region.share_good or 0) * region.samples)
            self.certifier.claims = [
                Claim(region.cut_box, goodness, region.lower_bound, evidence, region.samples, good)
            ]
        tested = [(None, rule) for rule in old.rules if rule.couplings] + [(f.design.row, f.rule) for f in old.families]
        for row, rule in tested:
            if rule is not None and rule.tested:
                claim = Claim(rule.cut_box, goodness, rule.precision, rule.evidence, rule.samples)
                if row is None:
                    self._coupled = claim
                else:
                    self._families.append((row, claim))

    def retested(self, old: RuleSetExplanation, effort: Effort) -> Evaluating[RuleSetExplanation]:
        """The explanation with the best region that more tests give, and with its further rules made surer."""
        solution, certifier = self.solution, self.certifier
        if not self.has_region:
            return old
        own = [rule for rule in old.rules[:1] if rule.evidence != "archive"]
        self.go_on_from(old, solution.goodness)
        before = certifier.best
        spare = self._spare(effort)
        if self._is_certified:
            old = yield from self._with_surer_rules(old)
        beside_test = self.examiner.evaluator.remaining - fewest_samples(BOLD_LEVEL * self.examiner.allowance.left)
        trials = min(effort.trials, beside_test) if self._is_certified else effort.trials
        yield from try_out(self.finder, self.examiner, trials - spare)
        yield from certifier.test_until_spent(spare)
        yield from self.examiner.evaluator.until_quiet()
        claim, left = certifier.best, self.examiner.allowance.left
        if claim is None or claim is before or (own and claim.precision < LEAST_PRECISION):
            return replace(old, allowance=None if claim is None and old.allowance is None else left)
        margins, printed = self.finder.fit(), old.printed
        yield from self.examiner.evaluator.evaluate_designs(middle(claim.box, solution))
        if old.reliability is None and not claim.box.contains(printed):
            printed = yield from shortened(solution, claim.box, margins, self.examiner.evaluator)
        region = describe_region(claim, printed, margins, _shortfall(claim))
        new = replace(old, printed=printed, region=region, allowance=left, centre=centre_of(claim.box, solution))
        if old.published or claim.precision < LEAST_PRECISION:
            return new
        spread = np.array([old.limits.population_lower, old.limits.population_upper])
        limits = Ranges.of_region(region, claim.precision, spread)
        return replace(new, rules=(Rule.stating(claim), *(old.rules[1:] if own else ())), limits=limits, rules_basis="")

    def _spare(self, effort: Effort) -> int:
        """Evaluations for the rounded design and the centre, where a limit is near enough for them to matter."""
        return min((effort.trials + 2) // 3, 2) * needs_checking(self.finder.fit())

    def _printed(self, claim: Claim, margins: Margins | None, evaluator: Evaluator | None) -> Evaluating[Floats]:
        """The solution with few digits. The middle of the ranges is run beside it."""
        has_middle = self.has_region and claim.precision >= LEAST_PRECISION
        if evaluator is not None and has_middle and evaluator.remaining > 1:
            evaluator.submit(middle(claim.box, self.solution))
        return shortened(self.solution, claim.box, margins, evaluator)

    def _with_surer_rules(self, old: RuleSetExplanation) -> Evaluating[RuleSetExplanation]:
        """Each further rule whose test was too small for a certificate is tested anew, as far as the budget goes."""
        examiner, rules = self.examiner, {}
        for rule in old.rules[1:]:
            level = RETEST_LEVEL * examiner.allowance.left
            samples = min(examiner.evaluator.remaining, fewest_samples(level))
            test = BinomialTest.planned(samples, level, ends_early=False)
            if rule.evidence == "samples" and test is not None and test.target > rule.precision:
                claim = yield from examiner.examine(rule.cut_box, self.solution.goodness, test)
                if claim.precision > rule.precision:
                    rules[rule] = Rule.stating(claim)
        found = tuple(
            replace(family, rule=family.rule and rules.get(family.rule, family.rule)) for family in old.families
        )
        return replace(old, rules=tuple(rules.get(rule, rule) for rule in old.rules), families=found)

    def _region_claim(self, untested: str, evaluator: Evaluator | None) -> Evaluating[tuple[Claim, str]]:
        """The claim that the region makes, and why it is not a certificate."""
        solution, claim = self.solution, self.certifier.best
        alone = Claim(CutBox.spanning(self.space, solution.variables[None]), solution.goodness, 0.0, "models")
        if not self.has_region:
            if solution.design.feasible:
                return replace(alone, precision=1.0, evidence="all", samples=1, good=1), ""
            return alone, "no feasible design was found"
        reason = untested if claim is None else _shortfall(claim)
        is_strong = claim is not None and claim.precision >= LEAST_PRECISION
        if claim is not None and is_strong and solution.is_served_by(claim, MOST_DRIFT):
            return claim, reason
        estimate = alone
        # A design that checks the models' box may itself be a better solution, so the last try evaluates none.
        for checking in (evaluator, evaluator, None) if len(self.archive) > 2 * self.space.dimension else ():
            self.certifier.follow_solution()
            estimate = yield from estimated_claim(self.finder, None if claim is None else checking)
            if not solution.update() or solution.is_served_by(estimate):
                break
        if claim is None:
            return estimate, reason
        if estimate.precision < LEAST_PRECISION and claim.box.contains(solution.variables):
            return claim, reason
        moved = "a test found a better design, beside which they were shaped again"
        return estimate, moved if is_strong else reason if claim.altered else "wider ranges failed their test"

    def _further_rules(self, effort: Effort, region: CutBox, spare: int) -> Evaluating[None]:
        examiner, solution = self.examiner, self.solution
        if examiner.evaluator.remaining - spare >= effort.coupled_trials + effort.coupled_test:
            self._coupled = yield from coupled_claim(
                self.finder, region, examiner, effort.coupled_trials, effort.coupled_test
            )
            self.certifier.follow_solution()
        known = [(solution.row, box) for box in (region, *([self._coupled.box] if self._coupled else []))]
        share = examiner.evaluator.share(min(effort.families, examiner.evaluator.remaining - spare))
        while len(self._families) < families.MOST_FAMILIES and share.remaining >= FAMILY_TRIALS + LEAST_FAMILY_SAMPLES:
            if (row := families.representative(solution.goodness, known)) is None:
                return
            finder, samples = BoxFinder(solution.goodness, row, self.rng), share.remaining - FAMILY_TRIALS
            claim = yield from families.tested_family(finder, examiner, FAMILY_TRIALS, min(samples, FAMILY_SAMPLES))
            if claim is None:
                return
            self._families.append((row, claim))
            known.append((row, claim.box))

    def _still_holds(self, claim: Claim) -> bool:
        """Whether a further rule is worth stating beside the solution as it now is."""
        return claim.stands and self.solution.is_near(claim) and claim.precision >= LEAST_PRECISION

    def _other_families(self, own: list[CutBox]) -> Evaluating[list[tuple[int, Claim | None]]]:
        """Those that were tested, and then any others that the archive holds. That needs decisive results."""
        goodness, archive = self.solution.goodness, self.archive
        known = [(self.solution.row, box) for box in own]
        found: list[tuple[int, Claim | None]] = []
        for row, claim in self._families:
            is_apart = goodness(np.array([row]))[0] and families.far_from(own[:1], archive.points[[row]])[0]
            if is_apart and self._still_holds(claim):
                found.append((row, claim))
                known.append((row, claim.box))
        while len(found) < families.MOST_FAMILIES and archive.is_decisive:
            if (other := families.representative(goodness, known)) is None:
                break
            estimate = yield from estimated_claim(BoxFinder(goodness, other, self.rng))
            found.append((other, estimate if estimate.precision >= LEAST_PRECISION else None))
            known.append((other, estimate.box))
        return found


def _shortfall(claim: Claim) -> str:
    if claim.certified:
        return ""
    if claim.altered and claim.good == claim.samples:
        return f"{claim.altered} designs of the test were made differently from what was asked, and so are no samples"
    if claim.good < claim.samples:
        return f"{claim.samples - claim.good} of {claim.samples} designs from it were not good"
    return TEST_TOO_SMALL
