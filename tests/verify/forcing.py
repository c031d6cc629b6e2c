"""Run the verifier on findings that the test makes up, as a mistaken linter might."""

import ast
import os
import sys
from functools import cache

from jaxlint.catalog import RULES
from jaxlint.findings import Finding, Position, Site, Span
from jaxlint.source import Document
from jaxlint.verify.probes import Probe, probe
from jaxlint.verify.watching import Watch, watch

PYTHON = os.environ.get("JAXLINT_TEST_PYTHON") or sys.executable
"""The interpreter whose JAX is under test."""

documents = cache(Document.read)


def span_of(path, node):
    start = Position(node.lineno, node.col_offset + 1)
    return Span(str(path), start, Position(node.end_lineno, node.end_col_offset + 1))


def find(path, function, text):
    """The span of the first piece of code within a function that reads `text`."""
    source = path.read_text()
    scope = next(n for n in ast.parse(source).body if getattr(n, "name", "") == function)
    nodes = [n for n in ast.walk(scope) if isinstance(n, (ast.expr, ast.stmt))]
    found = [n for n in nodes if ast.get_source_segment(source, n) == text]
    return span_of(path, min(found, key=lambda node: (node.lineno, node.col_offset)))


def finding(code, **site):
    span = site.get("fault") or site.get("call")
    return Finding(code, "forced", span, RULES[code].severity, site=Site(**site))


def force(path, function, code, **site):
    """A finding whose `call`, `fault` and `jit` are given as source text within `function`."""
    spans = {k: find(path, function, site[k]) for k in site.keys() & {"call", "fault", "jit"}}
    return finding(code, **site | spans)


def watched(findings, *arguments, **options):
    return watch(findings, documents, Watch([PYTHON, *map(str, arguments)], PYTHON, **options))


def probed(findings, **options):
    return probe(findings, documents, Probe(PYTHON, **options)).findings
