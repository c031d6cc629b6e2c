"""The limits on size and nesting, and the stack that a parser needs to stay safe within them."""

import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from typing import TypeVar

from jaxlint.source.lexing import masked
from jaxlint.source.positions import Unreadable, position_at

MAX_CHARACTERS = 5_000_000
MAX_BRACKETS = 200  # Python's own limit.
MAX_CHAIN = 25_000

# Address space: only the pages that are touched take memory. Windows refuses 256 MB and more.
# The smaller sizes are for a process whose address space is capped, and do for ordinary code.
_STACK_SIZES = (255 << 20, 64 << 20, 16 << 20)
_RECURSION_LIMIT = 10 * MAX_CHAIN

_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"()[]{}")
_STEPS = dict.fromkeys(b"([{", 1) | dict.fromkeys(b")]}", -1)
_DEFINITION = re.compile(r"\n[ \t]*def ")
_TOKEN = re.compile(
    r"[()\[\]{},;\n$]|\\\n|\*\*|//|<<|>>|[-+*/%@&|^~]|\.(?=\s*[^\W\d])"
    r"|\b(?:and|await|elif|for|if|lambda|not|or)\b"
)
_EXCLUDE_IT = "split it up, or add the file to `extend-exclude`"

T = TypeVar("T")


@lru_cache(maxsize=1)  # The engine asks, and then the parser.
def check_limits(text: str) -> None:
    """Raise `Unreadable` if `text` is too large, or could give too deep a syntax tree."""
    if len(text) > MAX_CHARACTERS:
        raise Unreadable(
            f"the code is longer than the limit of {MAX_CHARACTERS:,} characters", help=_EXCLUDE_IT
        )
    if "\0" in text or not text.isascii():
        _check_characters(text)
    if len(text) <= MAX_CHAIN and sum(map(text.count, "([{")) <= MAX_BRACKETS:
        return
    code = masked(text)
    brackets = code.encode("ascii", "ignore").translate(None, _NOT_BRACKETS)
    if (
        max(accumulate(map(_STEPS.__getitem__, brackets)), default=0) > MAX_BRACKETS
        or max(map(len, _DEFINITION.split(code))) > MAX_CHAIN  # No expression holds a `def`.
        or code.count("elif") > MAX_CHAIN
    ):
        _measure(text, code)


def _check_characters(text: str) -> None:
    """A notebook's JSON or an editor's buffer can hold what no parser accepts."""
    if found := re.search("[\0\ud800-\udfff]", text):
        problem = f"U+{ord(found[0]):04X} is not a character that Python source can hold"
        raise Unreadable(problem, position_at(text, found.start()))


def _measure(text: str, code: str) -> None:
    """Bound the tree's depth by the operators between commas, added up through the brackets."""
    outer: list[tuple[int, int, int]] = []
    operators = 0  # In the current item.
    inner = 0  # The depth of the deepest bracket in the current item.
    deepest = 0  # The depth of the deepest earlier item in the current bracket.
    branches = 0
    for match in _TOKEN.finditer(code):
        token = match[0]
        if token in "([{":
            outer.append((operators + 1, inner, deepest))
            operators = inner = deepest = 0
        elif token in ")]}" and outer:
            depth = max(deepest, operators + inner)
            operators, inner, deepest = outer.pop()
            inner = max(inner, depth)
        elif token in ",;" or (token == "\n" and not outer):
            deepest = max(deepest, operators + inner)
            operators = inner = 0
        elif token == "elif":
            branches += 1
        elif not token.endswith("\n"):
            operators += 1
        if len(outer) > MAX_BRACKETS:
            problem = f"brackets are nested deeper than the limit of {MAX_BRACKETS}"
        elif operators + inner > MAX_CHAIN:
            problem = f"an expression chains more than the limit of {MAX_CHAIN:,} operations"
        elif branches > MAX_CHAIN:
            problem = f"the file has more than the limit of {MAX_CHAIN:,} `elif` branches"
        else:
            continue
        raise Unreadable(problem, position_at(text, match.start()), help=_EXCLUDE_IT)


class _BigStack(threading.Thread):
    one_at_a_time = threading.Lock()  # The stack size and the recursion limit are process-wide.


def on_big_stack(function: Callable[..., T], *arguments: object) -> T:
    """Call `function` where the deepest code within the limits cannot overflow the stack."""
    if isinstance(threading.current_thread(), _BigStack):
        return function(*arguments)
    results: list[T] = []
    errors: list[BaseException] = []

    def call() -> None:
        usual_limit = sys.getrecursionlimit()
        sys.setrecursionlimit(_RECURSION_LIMIT)
        try:
            results.append(_with_room_for_frames(function, arguments))
        except BaseException as error:
            errors.append(error)
        finally:
            sys.setrecursionlimit(usual_limit)

    with _BigStack.one_at_a_time:
        thread = _started(call)
        if thread is None:
            return function(*arguments)
        while thread.is_alive():  # On Windows, Ctrl+C cannot interrupt a wait with no end.
            thread.join(0.2)
    if errors:
        raise errors.pop()
    return results[0]


def _with_room_for_frames(function: Callable[..., T], arguments: tuple[object, ...]) -> T:
    """CPython keeps frames in chunks of 16 KB, and maps and unmaps one each time that a recursion
    crosses a chunk's end. This huge frame gets a chunk twice its size, with room for the rest."""
    return function(*arguments)


_with_room_for_frames.__code__ = _with_room_for_frames.__code__.replace(co_stacksize=1 << 17)


def _started(call: Callable[[], None]) -> _BigStack | None:
    usual_size = threading.stack_size()
    try:
        for size in _STACK_SIZES:
            with suppress(RuntimeError, ValueError):
                threading.stack_size(size)
                thread = _BigStack(target=call, daemon=True)
                thread.start()
                return thread
        return None
    finally:
        threading.stack_size(usual_size)
