"""Test suites that others wrote. No case is wrong, and each is of the class that its list gives."""

from functools import cache
from importlib import import_module

import page
import pytest
from outcomes import RIGHT, SUITES, TARGETS, listed


def check(suite, cases):
    expected = listed(suite)
    results = import_module(suite).outcomes(cases, TARGETS)
    found = {(name, target): outcome for name, target, outcome in results}
    assert set(found) == {(case.name, target) for case in cases for target in TARGETS}
    assert not {key: outcome for key, outcome in found.items() if outcome.kind == "wrong"}
    changed = {key: now for key, now in found.items() if now.kind != expected.get(key, RIGHT).kind}
    assert not changed, f"if that is meant, run: python test/python/sweeps/run.py {suite} --update"


@cache
def cases_of(suite):
    return {case.name: case for case in import_module(suite).cases()}


@pytest.mark.parametrize("suite", SUITES)
def test_a_slice(suite):
    names = import_module(suite).SLICE
    assert names
    check(suite, [cases_of(suite)[name] for name in names])


@pytest.mark.parametrize("suite", SUITES)
def test_the_list_and_the_manual_are_of_these_cases(suite):
    cases = cases_of(suite)
    assert {name for name, _ in listed(suite)} <= set(cases)
    shown = page.section(suite, list(cases.values())) in page.PAGE.read_text(encoding="utf-8")
    assert shown, f"run: python test/python/sweeps/page.py {suite}"


@pytest.mark.long
@pytest.mark.parametrize("suite", SUITES)
def test_the_whole(suite):
    check(suite, import_module(suite).cases())


@pytest.mark.parametrize("suite", SUITES)
def test_the_list_has_reasons_and_no_wrong_case(suite):
    for key, outcome in listed(suite).items():
        assert outcome.kind in ("refused", "not run") and outcome.reason, key
