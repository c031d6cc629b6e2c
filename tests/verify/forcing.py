"""Run the verifier on findings that the test makes up, as a mistaken linter might."""

import ast
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from unittest import mock

from jaxlint.claims import Misbehaves, Raises, Recompiles, RunsOnce
from jaxlint.findings import Finding, Position, Related, Site, Span
from jaxlint.source import Document
from jaxlint.verify.agent.witnesses.base import Witness
from jaxlint.verify.probes import Probe, probe
from jaxlint.verify.watching import Watch, watch

PYTHON = os.environ.get("JAXLINT_TEST_PYTHON") or sys.executable
"""The interpreter whose JAX is under test."""

PROGRAMS = Path(__file__).parent / "programs"
DRIVER = PROGRAMS / "run_functions.py"

documents = cache(Document.read)

CLAIMS = {
    "JIT101": Recompiles("object"),
    "JIT102": Raises("unhashable"),
    "JIT103": Recompiles("object"),
    "JIT104": Recompiles("value", needs_its_loop=True),
    "JIT105": Raises("bad-option"),
    "JIT106": Raises("bad-argument"),
    "JIT107": Misbehaves("goes-stale"),
    "JIT108": Raises("bad-result"),
    "JIT109": Raises("unwrappable"),
    "JIT201": Misbehaves("splits-cache"),
    "JIT202": Raises("traced-option"),
    "JIT203": Raises("needs-position"),
    "JIT301": Recompiles("function", needs_its_loop=True),
    "JIT302": Recompiles("function"),
    "JIT303": Recompiles("body"),
    "JIT304": Recompiles("shape", needs_its_loop=True),
    "JIT305": Misbehaves("unrolls"),
    "JIT401": Raises("truth"),
    **dict.fromkeys(["JIT402", "JIT403", "JIT404"], Raises("concrete")),
    "JIT405": Raises("immutable"),
    "JIT406": Raises("deleted"),
    "JIT501": RunsOnce("output"),
    "JIT502": RunsOnce("host-value"),
    "JIT503": RunsOnce("mutation"),
    "JIT504": Misbehaves("goes-stale"),
    "JIT505": Misbehaves("reconverts"),
}
"""The claim that a forced finding makes, unless it is given another."""


def span_of(path, node):
    start = Position(node.lineno, node.col_offset + 1)
    return Span(str(path), start, Position(node.end_lineno, node.end_col_offset + 1))


def find(path, function, text):
    """The span of the first code in a function that reads `text`, or of the nth: `(text, n)`."""
    text, nth = text if isinstance(text, tuple) else (text, 0)
    source, tree = parse(path)
    scope = next(n for n in tree.body if getattr(n, "name", "") == function)
    nodes = [n for n in ast.walk(scope) if isinstance(n, (ast.expr, ast.stmt))]
    if text.startswith("def "):  # As in a finding, a function is known by its name.
        [node] = [n for n in nodes if f"def {getattr(n, 'name', '')}" == text]
        start = Position(node.lineno, node.col_offset + 5)
        return Span(str(path), start, start._replace(column=start.column + len(node.name)))
    lines = source.splitlines()
    one_line = (n for n in nodes if n.lineno == n.end_lineno)
    found = {
        span_of(path, n)
        for n in one_line
        if lines[n.lineno - 1][n.col_offset : n.end_col_offset] == text
    }
    return sorted(found)[nth]


@cache
def parse(path):
    return path.read_text(), ast.parse(path.read_text())


def finding(code, related=(), **site):
    span = site.get("fault") or site.get("call") or site.get("jit")
    site = Site(**{"claim": CLAIMS.get(code)} | site)
    notes = tuple(Related(each, "") for each in related)
    return Finding(code, "forced", span, "warning", related=notes, site=site)


def force(path, scope, code, **site):
    """A finding whose spans are given as source text within the function `scope`."""
    for name in site.keys() & {"call", "fault", "jit", "function"}:
        site[name] = find(path, scope, site[name])
    for name in site.keys() & {"other_calls", "related"}:
        site[name] = tuple(find(path, scope, each) for each in site[name])
    return finding(code, **site)


def watched(findings, *arguments, **options):
    absorb = Witness.absorb

    def absorb_and_judge(witness, record):
        """A progress line, or the program's death, can come after any record."""
        absorb(witness, record)
        witness.judge()

    with mock.patch.object(Witness, "absorb", absorb_and_judge):
        return watch(findings, documents, Watch([PYTHON, *map(str, arguments)], PYTHON, **options))


def verdicts_of(program, scenarios):
    """Run each function that `scenarios` names with its forced finding, for `verdict: reason`."""
    findings = [force(program, name, **site) for name, (site, _) in scenarios.items()]
    run = watched(findings, DRIVER, program, *scenarios)
    assert run.status == 0, "\n".join(run.last_lines)
    verdicts = (each.verification for each in run.findings)
    return {name: f"{v.verdict}: {v.reason}" for name, v in zip(scenarios, verdicts, strict=True)}


@cache
def has(library):
    question = f"import importlib.util as u; exit(not u.find_spec('{library}'))"
    return subprocess.run([PYTHON, "-c", question]).returncode == 0


def probed(findings, **options):
    return probe(findings, documents, Probe(PYTHON, **options)).findings


@cache
def embeds_constants():
    """The newest JAX always passes captured arrays as hidden arguments."""
    code = (
        "import jax, numpy; table = numpy.arange(1e5);"
        "print(len(jax.jit(lambda x: x * table).lower(1.0).as_text()))"
    )
    env = os.environ | {"JAX_USE_SIMPLIFIED_JAXPR_CONSTANTS": "0"}
    return int(subprocess.check_output([PYTHON, "-c", code], env=env)) > 100_000
