"""Print the share of a corpus's array functions that the analysis runs under a trace.

    python benchmarks/traced_share.py CORPUS

An array function is an outermost function or method, outside tests, that calls into `jax.numpy` or
`jax.lax`. A fault on traced values can be found only in one that some file's check has traced.
"""

import argparse
import gc
import sys
from pathlib import Path

from jaxlint.analysis import analyse
from jaxlint.analysis.index import contexts
from jaxlint.analysis.index.facts import Block
from jaxlint.analysis.index.project import Project
from jaxlint.analysis.index.symbols import library_names, resolve
from jaxlint.config import Configs
from jaxlint.engine.workspace import Workspace
from jaxlint.source import on_big_stack


def is_array_function(project: Project, function: Block) -> bool:
    sites = (site for block in function.inward() for site in block.body.calls)
    names = (n for site in sites for n in library_names(resolve(project, site.callee, site.block)))
    return any(name.startswith(("jax.numpy.", "jax.lax.")) for name in names)


def measure(corpus: Path) -> str:
    workspace = Workspace(Configs(isolated=True))
    project = Project(workspace)
    wanted, traced, known = (set[tuple[str, int]]() for _ in range(3))
    for filename in sorted(map(str, corpus.resolve().rglob("*.py"))):
        file = project.begin(filename, workspace.text(filename) or "")
        if file.outline.invalid or contexts.is_in_tests(project, file.module):
            continue
        for row, function in file.functions.items():
            if is_array_function(project, function):
                wanted.add((filename, row))
                if any(path.mode == "traced" for path in contexts.contexts(project, function)):
                    known.add((filename, row))
        if analysis := analyse(project, file):
            traced |= {(d.filename, d.rows.first) for d in analysis.session.traced if d.rows}
        gc.collect(0)
    run, either = (len(wanted & each) / len(wanted) for each in (traced, traced | known))
    return (
        f"Of {len(wanted):,} array functions, {run:.0%} are run under a trace, "
        f"and {either:.0%} are run under one or known to be called under one"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    gc.disable()
    print(on_big_stack(measure, parser.parse_args().corpus))
    return 0


if __name__ == "__main__":
    sys.exit(main())
