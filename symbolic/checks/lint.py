"""Runs every check on a program."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from exgate.symbolic.checks.contradictions import contradictions
from exgate.symbolic.checks.failures import edits_of_derived
from exgate.symbolic.checks.findings import Finding
from exgate.symbolic.checks.joins import cross_products
from exgate.symbolic.checks.loops import mutual_loops, self_loops
from exgate.symbolic.checks.supply import unsupplied
from exgate.symbolic.checks.survey import Surroundings, Survey
from exgate.symbolic.checks.variables import unused_variables
from exgate.symbolic.checks.vocabulary import spread_vocabularies, unknown_names, unknown_names_in_fact
from exgate.symbolic.language import program as ir

CHECKS = (unused_variables, contradictions, unsupplied, self_loops, cross_products, edits_of_derived)


def lint(
    program: ir.Program,
    files: Collection[str],
    around: Surroundings,
    samples: Sequence[ir.InitialFact] = (),
    *,
    is_whole: bool = True,
) -> list[Finding]:
    """The findings in these files of a program. Unless it `is_whole`, nothing is made of what it seems to lack."""
    survey = Survey(program, around, samples, is_whole)
    rules = [rule for rule in program.rules if rule.where.file in files]
    findings = [finding for rule in rules for check in CHECKS for finding in check(rule, survey)]
    findings += mutual_loops(survey)
    if around.vocabularies:
        known = spread_vocabularies(survey)
        names = [finding for rule in rules for finding in unknown_names(rule, survey, known)]
        names += [finding for fact in (*program.facts, *around.facts) for finding in unknown_names_in_fact(fact, known)]
        places = {finding.where for finding in names}
        findings = [finding for finding in findings if finding.where not in places] + names
    return [finding for finding in findings if finding.where.file in files and not finding.is_allowed]
