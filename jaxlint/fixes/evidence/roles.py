"""How a value has to be passed to a jit, going by what it is and by what is done with it."""

from typing import Literal

from jaxlint.fixes.code.text import NoFix
from jaxlint.fixes.evidence.kinds import Kind
from jaxlint.fixes.evidence.needs import Need
from jaxlint.knowledge.wrappers import Wrapper

Role = Literal["traced", "static", "as-array"]
"""`as-array`: a number for a wrapper that would take it to be static."""


def role_for(kind: Kind, need: Need, wrapper: Wrapper, may_guess: bool) -> Role:
    """Raises `NoFix` if neither way will do, or if the source does not tell."""
    role = _role(kind, need, wrapper, may_guess)
    if role == "static" and Kind.VARYING in kind:
        raise NoFix("it would be static, and it keeps changing")
    if role == "static" and Kind.IN_LIST in kind and not wrapper.arrays_only:
        raise NoFix("it would be static, and it cannot be hashed")
    is_number = kind & Kind.NUMBER and not kind & (Kind.ARRAY | Kind.CONTAINER)
    return "as-array" if role == "traced" and wrapper.arrays_only and is_number else role


def _role(kind: Kind, need: Need, wrapper: Wrapper, may_guess: bool) -> Role:
    needs_value = need & (Need.CONCRETE | Need.HOST)
    if kind & (Kind.REF | Kind.UNHASHABLE):
        raise NoFix("it can be neither traced nor hashed")
    if kind & (Kind.NNX | Kind.EQUINOX):
        if wrapper.updates_arguments if Kind.NNX in kind else wrapper.arrays_only:
            return "traced"
        raise NoFix("only its own library's jit can take it")
    if Kind.ARRAY in kind:
        if needs_value or (kind & Kind.HASHABLE and not wrapper.arrays_only):
            raise NoFix("it holds arrays, and something that cannot be traced")
        return "traced"
    if kind & Kind.HASHABLE:
        return "static"
    if kind & Kind.NUMBER and Kind.UNKNOWN not in kind:
        if needs_value or (Need.UNSEEN in need and not kind & (Kind.VARYING | Kind.IN_LIST)):
            return "static"
        if Need.NUMERIC in need or Need.UNSEEN not in need or Kind.FLOAT in kind or may_guess:
            return "traced"
    elif Need.HOST not in need:
        if Need.MEMBER in need:
            if may_guess or wrapper.arrays_only:
                return "static"
        elif Need.CONCRETE in need:
            return "static"
        elif Need.NUMERIC in need or may_guess:
            return "traced"
    raise NoFix("the source does not show whether it can be traced")
