"""Grow generated programs tenfold, and print how the time and the memory follow.

    python benchmarks/growth.py [SHAPE...]

Each shape strains one part of the analysis. Exits 1 if ten times the input takes more than twelve
times as long, or a process passes 500 MB.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

SCALE, MOST_RATIO, MOST_MEGABYTES = 10, 12, 500
HEADER = "import jax\nimport jax.numpy as jnp\n"

Files = dict[str, str]


def lines(template: str, count: int) -> str:
    """`{i}` counts up; `{j}` and `{k}` are the two numbers before it, and `{h}` is half of it."""
    numbers = range(2, count + 2)
    return "".join(template.format(i=i, j=i - 1, k=i - 2, h=i // 2) + "\n" for i in numbers)


def modules(template: str, count: int, first: str) -> Files:
    texts = lines(template + "\0", count).split("\0\n")[:-1]
    numbered = enumerate([first.format(i=0), first.format(i=1), *texts])
    return {"pyproject.toml": ""} | {f"m{i}.py": HEADER + text for i, text in numbered}


def jits_that_call_each_other(size: int) -> Files:
    calls = lines("@jax.jit\ndef f{i}(x): return f{j}(x) + f{k}(x + 1)", 3 * size)
    return {"a.py": f"{HEADER}f0 = f1 = jnp.sin\n{calls}"}


def helpers_under_one_jit(size: int) -> Files:
    calls = lines("def f{i}(x, g): return f{j}(x, lambda y: g(y)) + f{k}(x, g)", 3 * size)
    jits = lines("jax.jit(lambda x: f{i}(x, jnp.sin))(1.0)", size)
    return {"a.py": f"{HEADER}f0 = f1 = lambda x, g: g(x)\n{calls}{jits}"}


def calls_across_files(size: int) -> Files:
    template = (
        "from m{j} import f{j}\nfrom m{h} import f{h} as g\n"
        "def f{i}(x):\n    for _ in range(9): x = f{j}(x) + g(x)\n    return jax.jit(lambda: x)()"
    )
    return modules(template, size, "def f{i}(x): return x")


def one_helper_with_many_callers(size: int) -> Files:
    template = "from m0 import f0\ndef run{i}(xs):\n    return [f0(x) for x in xs]"
    return modules(template, size, "def f{i}(x): return jax.jit(lambda y: y + x)(x)")


def class_tree(size: int) -> Files:
    template = (
        "from m{h} import C{h}\nclass C{i}(C{h}):\n"
        "    def __init__(self): super().__init__(); self.a{i} = C{h}()\n"
        "    def step(self, x): return jax.lax.cond(x > 0, lambda: self.a{i}.step(x), lambda: x)"
    )
    first = "class C{i}:\n    def run(self, x): return jax.jit(self.step)(x)"
    return modules(template, size, first)


def class_chain(size: int) -> Files:
    template = "class C{i}(C{j}):\n    @jax.jit\n    def f{i}(self, x): return self.f{j}(x)"
    return {"a.py": f"{HEADER}class C1: ...\n{lines(template, size)}"}


def star_import_web(size: int) -> Files:
    template = (
        "from m{j} import *\nfrom m{h} import *\nfrom m0 import *\n"
        "@jax.jit\ndef f{i}(x): return f{j}(x) + missing(x)"
    )
    return modules(template, size, f"from m{size} import *\ndef f{{i}}(x): return x")


def doubling_values(size: int) -> Files:
    values = lines("    v{i} = (v{j}, [v{j}], {{'a': v{k}}}); jax.jit(jnp.sin)(v{i})", 3 * size)
    return {"a.py": f"{HEADER}@jax.jit\ndef f(v0, v1):\n{values}    return v2"}


def long_function(size: int) -> Files:
    body = lines("    v{i} = jnp.sin(v{j})\n    if flag: v{i} = v{i} + v{k}", 5 * size)
    return {"a.py": f"{HEADER}def f(v0, v1, flag):\n{body}    return jax.jit(jnp.sin)(v2)"}


def chain_of_branches(size: int) -> Files:
    branches = lines("    elif n == {i}: y = x + {i}", 5 * size)
    return {"a.py": f"{HEADER}@jax.jit\ndef f(x, n):\n    if n: y = x\n{branches}    return y"}


def many_findings(size: int) -> Files:
    template = "def f{i}(x):\n    def step(y): return y\n    for _ in x: jax.jit(lambda: x)()"
    return {"a.py": HEADER + lines(template, 3 * size)}


def many_keys(size: int) -> Files:
    template = "    k{i}, s = jax.random.split(k{j}); jax.random.normal(s); jax.random.normal(k1)"
    return {"a.py": f"{HEADER}def f(k1):\n{lines(template, 3 * size)}"}


SHAPES: dict[str, Callable[[int], Files]] = {
    shape.__name__: shape
    for shape in (
        *(jits_that_call_each_other, helpers_under_one_jit, calls_across_files),
        *(one_helper_with_many_callers, class_tree, class_chain, star_import_web),
        *(doubling_values, long_function, chain_of_branches, many_findings, many_keys),
    )
}


def cost(files: Files) -> tuple[float, float]:
    """The processor seconds of a run, and the megabytes of its largest process."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        command = [sys.executable, "-m", "jaxlint", "--no-cache", "--exit-zero", "--jobs=1", folder]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"jaxlint exited with {process.returncode}")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return usage.ru_utime + usage.ru_stime, kilobytes / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--size", type=int, default=100, help="of the smaller input")
    arguments = parser.parse_args()
    if unknown := set(arguments.shapes) - SHAPES.keys():
        parser.error(f"no such shape: {', '.join(sorted(unknown))}")
    print("| Shape | Once | Ten times | Ratio | Memory | |\n|---|---|---|---|---|---|")
    missed = False
    for name in arguments.shapes or SHAPES:
        small, _ = cost(SHAPES[name](arguments.size))
        large, megabytes = cost(SHAPES[name](arguments.size * SCALE))
        is_met = large / small <= MOST_RATIO and megabytes <= MOST_MEGABYTES
        cells = f"{small:.1f} s | {large:.1f} s | {large / small:.1f} | {megabytes:.0f} MB"
        print(
            f"| {name.replace('_', ' ')} | {cells} | {'met' if is_met else 'MISSED'} |", flush=True
        )
        missed |= not is_met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
