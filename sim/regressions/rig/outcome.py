"""The result of one bench. A cocotb simulator exits with status 0 after failures, so its results file decides."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from regressions.rig.findings import Finding

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


@dataclass
class Outcome:
    bench: str
    cases: list[Element]
    log: str = ""
    findings: list[Finding] = field(default_factory=list)
    seconds: float = 0

    @classmethod
    def broken(cls, bench: str, reason: str) -> Self:
        return cls(bench, [_failure(reason)])

    @classmethod
    def judged(
        cls, bench: str, cases: list[Element], status: int, log: str, findings: list[Finding], seconds: float
    ) -> Self:
        """A crash, a skipped test and a bench without tests all count as failures."""
        for case in cases:
            if (skipped := case.find("skipped")) is not None:
                skipped.tag, skipped.attrib = "failure", {"message": "the test was skipped"}
        if status or not cases:
            cases = [*cases, _failure(f"the simulator ran {len(cases)} tests and exited with status {status}")]
        return cls(bench, cases, log, findings, seconds)

    @property
    def failed(self) -> int:
        return sum(_problem(case) is not None for case in self.cases)

    @property
    def passed(self) -> int:
        return len(self.cases) - self.failed

    def report(self) -> str:
        if not self.failed:
            return f"ok    {self.bench:<18} {self.passed:>3} tests {self.seconds:6.1f} s"
        problems = [(case.get("name"), _problem(case)) for case in self.cases]
        lines = [f"FAIL  {self.bench}: {name}: {problem}" for name, problem in problems if problem is not None]
        return "\n".join([self.log, *lines])


def write_junit(outcomes: Sequence[Outcome], path: Path) -> None:
    root = Element("testsuites", name="regressions")
    for outcome in outcomes:
        counts = {"tests": str(len(outcome.cases)), "failures": str(outcome.failed), "time": f"{outcome.seconds:.1f}"}
        suite = SubElement(root, "testsuite", counts, name=outcome.bench)
        for case in outcome.cases:
            names = {"classname": f"regressions.{outcome.bench}", "name": case.get("name", "")}
            copy = SubElement(suite, "testcase", names, time=case.get("time", "0"))
            if (problem := _problem(case)) is not None:
                SubElement(copy, "failure", message=_NOT_IN_XML.sub("", problem))
        if outcome.failed:
            SubElement(suite, "system-out").text = _NOT_IN_XML.sub("", outcome.log)
    indent(root)
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _failure(reason: str) -> Element:
    case = Element("testcase", name="simulation")
    SubElement(case, "failure", message=reason)
    return case


def _problem(case: Element) -> str | None:
    return next((child.get("message", "") for child in case if child.tag in ("failure", "error")), None)
