"""Measure what the verifier costs, as three ratios. Exits 1 if any misses its target.

    python benchmarks/verify_speed.py

Watching: a steady loop of jitted steps of about 1 ms, whose call is flagged and so has a window
round it, against the same loop at a call that is not. The two take turns within one watched
process, so that the machine's noise falls on both alike.

Listening: the same loop with no finding, in the steps just after a compile, when cached calls are
counted and the cost is highest. Blocks with and without `jaxlint.watch` take turns.

Probing: the wall time of `jaxlint verify` on 20 findings against that on one.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WATCHING_TARGET, PROBING_TARGET = 1.05, 3.0
ROUNDS = 3

STEP = """
import statistics, time
import jax, jax.numpy as jnp

@jax.jit
def step(params, x, rounds=1):
    x = jax.lax.fori_loop(0, rounds, lambda _, x: jnp.tanh(x @ params["0"]), x)
    return jax.tree.map(lambda p: p * 0.999, params), x

def flagged(params, x, rounds):
    return step(params, x, rounds)

def plain(params, x, rounds):
    return step(params, x, rounds)  # noqa: JIT201

def seconds(run, rounds):
    start = time.perf_counter()
    jax.block_until_ready(run(params, x, rounds)[1])
    return time.perf_counter() - start

params, x = {str(n): jnp.eye(32) for n in range(20)}, jnp.ones((32, 32))
rounds = 1
while min(seconds(plain, rounds) for _ in range(50)) < 0.001:
    rounds += 1 + rounds // 20
"""
STEADY_LOOP = (
    STEP
    + """
pairs = [(seconds(flagged, rounds), seconds(plain, rounds)) for _ in range(5000)]
watched, step = map(statistics.median, zip(*pairs))
ratio = watched / step
with open("timings", "w") as file:
    print(ratio, step, file=file)
"""
)

LISTENED_LOOP = (
    STEP
    + """
import contextlib, jaxlint

def block(context):
    with context:
        step.clear_cache()
        return [seconds(plain, rounds) for _ in range(200)]

blocks = [(block(jaxlint.watch()), block(contextlib.nullcontext())) for _ in range(25)]
watched, step = (statistics.median(sum(each, [])) for each in zip(*blocks))
print(watched / step, step)
"""
)

HEADER = """
from functools import partial
import jax

@partial(jax.jit, static_argnums=0)
def apply(fn, x):
    return fn(x)
"""
PITFALLS = (
    "def layer_{n}(x):\n    return apply(lambda v: v * {n}, x)\n",
    "def update_{n}(x):\n    return jax.jit(lambda v: v + {n})(x)\n",
    "@jax.jit\ndef clip_{n}(x):\n    return x if x.sum() > {n} else -x\n",
    "@jax.jit\ndef show_{n}(x):\n    print(x)\n    return x * {n}\n",
)


def verify(folder: Path, *arguments: str) -> list[dict]:
    options = ["--isolated", "--no-cache", "--output-format=json", "--python", sys.executable]
    command = [sys.executable, "-m", "jaxlint", "verify", *options, *arguments]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=False)
    return [each["verification"] for each in json.loads(done.stdout)]


def watching(folder: Path) -> float:
    (folder / "loop.py").write_text(STEADY_LOOP)
    [verification] = verify(folder, "loop.py", "--", "python", "loop.py")
    assert verification["calls"] == 5000, "the loop was not watched"
    ratio, step = map(float, (folder / "timings").read_text().split())
    print(f"watching: {ratio:.3f} times a step of {step * 1000:.2f} ms (target {WATCHING_TARGET})")
    return ratio


def listening(folder: Path) -> float:
    (folder / "listened.py").write_text(LISTENED_LOOP)
    output = subprocess.check_output([sys.executable, folder / "listened.py"], text=True)
    ratio, step = map(float, output.split())
    print(f"listening: {ratio:.3f} times a step of {step * 1000:.2f} ms (target {WATCHING_TARGET})")
    return ratio


def probing_seconds(folder: Path, count: int) -> float:
    pitfalls = (PITFALLS[n % len(PITFALLS)].format(n=n + 2) for n in range(count))
    (folder / "probed.py").write_text("\n".join([HEADER, *pitfalls]))
    start = time.perf_counter()
    verdicts = [each["verdict"] for each in verify(folder, "probed.py")]
    assert verdicts == ["reproduced"] * count, verdicts
    return time.perf_counter() - start


def probing(folder: Path) -> float:
    pairs = [(probing_seconds(folder, 1), probing_seconds(folder, 20)) for _ in range(ROUNDS)]
    one, twenty = map(statistics.median, zip(*pairs, strict=True))
    print(
        f"probing: 20 findings take {twenty:.1f} s and one takes {one:.1f} s, "
        f"{twenty / one:.2f} times as long (target {PROBING_TARGET})"
    )
    return twenty / one


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        met = [ratio <= WATCHING_TARGET for ratio in (watching(folder), listening(folder))]
        met.append(probing(folder) <= PROBING_TARGET)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
