"""Valid arguments for the library functions that the knowledge tables name."""

import contextlib
import functools
import inspect
import os
import pkgutil
import re
import sys
import warnings

import jax
import numpy as np
import pytest

ALL_FACTS = bool(os.environ.get("ALL_FACTS"))
SLOW = [pytest.mark.slow, pytest.mark.skipif(not ALL_FACTS, reason="slow: set ALL_FACTS=1")]

EXTRA_LIBRARIES = (
    *("beartype", "blackjax", "brax", "cachetools", "click", "diffrax", "distrax", "einops"),
    *("fire", "gin", "gymnax", "haiku", "hydra", "jaxopt", "jsonargparse", "lineax", "loguru"),
    *("jax_tqdm", "numpyro", "optimistix", "tqdm", "typeguard", "typer", "tyro"),
    *("emcee", "fastapi", "flask", "iminuit", "matplotlib"),
)
"""Those of the extra `libraries`."""

VERSION = jax.__version_info__

VALUES = {
    "s": np.asarray(0.5, np.float32),
    "n": np.asarray(2, np.int32),
    "v": np.asarray([0.1, 0.2, 0.3, 0.4], np.float32),
    "u": np.asarray([0.5, 0.25, 0.75], np.float32),
    "i": np.asarray([0, 1, 1, 2], np.int32),
    "b": np.asarray([True, False, True, True]),
    "m": np.eye(4, dtype=np.float32) + np.float32(0.1),
    "t": np.ones((2, 2, 2), np.float32),
    "image": np.ones((1, 1, 4, 4), np.float32),
    "bytes": np.ones(4, np.uint8),
    "key": np.zeros(2, np.uint32),
}

# Tried in order on a function without a row in SPECIAL.
USUAL = [*"vmis", "v, v", "m, m", "i, i", "b, b", "s, s", "v, v, v", "v, v, v, v"]
USUAL_RANDOM = ["key", "key, v", "key, v, v", "key, v, v, v"]

# Arguments, and the last part or parts of the names that take them.
_SPECIAL = {
    "4": "zeros ones empty eye identity tri arange bartlett blackman hamming hanning fftfreq "
    "rfftfreq random.key PRNGKey tril_indices triu_indices diag_indices linalg.hilbert",
    "(4,), s": "full",
    "m": "tril triu lu_factor",
    "4, s": "kaiser",
    "v, s": "full_like",
    "s, s, 4": "linspace logspace geomspace",
    "[v, v]": "concatenate concat stack hstack vstack dstack column_stack block lexsort lax.stack",
    "[m, m]": "multi_dot",
    "[v, v], 0": "lax.concatenate",
    "v, (4,)": "reshape broadcast_to resize broadcast",
    "v, 2": "repeat tile roll split array_split hsplit top_k partition argpartition integer_pow "
    "delete multigammaln approx_max_k approx_min_k broadcast_to_rank convolution_matrix",
    "m, 2": "vsplit matrix_power",
    "t, 2": "dsplit",
    "v, 0": "numpy.expand_dims index_in_dim",
    "v, (0,)": "lax.expand_dims rev lax.transpose permute_dims reduce_max reduce_min "
    "reduce_prod reduce_sum",
    "v, ()": "lax.squeeze",
    "v, 1": "numpy.pad",
    "v, s, [(1, 1, 0)]": "lax.pad",
    "m, 0, 1": "swapaxes moveaxis",
    "m, 1": "rollaxis",
    "m, 0, 2": "collapse",
    "v, 'float32'": "astype convert_element_type bitcast_convert_type",
    "v, 0, 'int32'": "lax.argmax lax.argmin",
    "'float32', 4": "iota",
    "v, s, s": "clip",
    "b, v, v": "where lax.select select_n",
    "[b], [v]": "numpy.select",
    "v, i": "take",
    "v, i, 0": "take_along_axis",
    "v, 1, s": "insert",
    "u, u": "cross",
    "'i,i', v, v": "einsum",
    "i, 4": "one_hot lu_pivots_to_permutation",
    "i, (2, 2)": "unravel_index",
    "v, i, 4": "segment_sum segment_max segment_min segment_prod",
    "v, (n,), (2,)": "dynamic_slice",
    "v, n, 2": "dynamic_slice_in_dim",
    "v, n": "dynamic_index_in_dim",
    "v, u, (n,)": "dynamic_update_slice",
    "v, u, n, 0": "dynamic_update_slice_in_dim",
    "v, s, n, 0": "dynamic_update_index_in_dim",
    "v, (0,), (2,)": "lax.slice",
    "v, 0, 2": "slice_in_dim",
    "v, (4,), (0,)": "broadcast_in_dim",
    "m, m, (((1,), (0,)), ((), ()))": "dot_general",
    "t, t": "batch_matmul",
    "v, 0.0, lambda a, b: a + b, (2,), (1,), 'SAME'": "reduce_window",
    "image, image, (1, 1), 'SAME'": "lax.conv conv_general_dilated conv_transpose",
    "v, [v], 1": "map_coordinates",
    "(m, True), v": "cho_solve",
    "v, v, m": "multivariate_normal.logpdf multivariate_normal.pdf",
    "i, v": "polygamma",
    "m, i": "softmax_cross_entropy_with_integer_labels multiclass_hinge_loss "
    "multiclass_perceptron_loss",
    "v, nperseg=4": "stft welch",
    "v, v, nperseg=4": "csd",
    "m, s": "smooth_labels",
    "v, 0.0": "safe_norm",
    "key, 2": "fold_in ball orthogonal random.split",
    "key, (4,), n, n": "randint",
    "key, s": "generalized_normal",
    "key, s, v": "random.multinomial",
    "key, 0.5, v": "haiku.dropout",
    "key, v, 2": "haiku.multinomial",
    "key, {'k': v}": "random_like tree_random_like",
    "v, 'name'": "checkpoint_name",
    "m, 'a b -> b a'": "einops.rearrange einops.repeat einops.einsum",
    "m, 'a b -> a', 'sum'": "einops.reduce",
    "v, False, 'message'": "error_if",
    "v, here()": "filter_shard with_sharding_constraint",
    "key, v, m": "random.multivariate_normal",
    "key, (4,)": "rademacher",
    "b, v": "compress extract",
    "v, size=4": "nonzero flatnonzero argwhere unique unique_values unique_counts "
    "unique_inverse unique_all",
    "i, length=4": "bincount",
    "v, v, size=4": "union1d setdiff1d intersect1d setxor1d",
    "3": "special.bernoulli dft hadamard helmert invhilbert invpascal pascal",
    "(4,), 'float32'": "lax.empty",
    "(2, 2)": "numpy.indices",
    "'float32', (4,), 0": "broadcasted_iota",
    "i, [v, v, v], mode='clip'": "choose",
    "(i, i), (4, 4), mode='clip'": "ravel_multi_index",
    "m, s, inplace=False": "fill_diagonal",
    "v, b, v, inplace=False": "place",
    "v, i, v, inplace=False": "put",
    "v, i, v, 0, inplace=False": "put_along_axis",
    "v, v, 1": "polyfit",
    "v, strip_zeros=False": "roots",
    "bytes": "unpackbits",
    "v, 1, 1": "reduce_precision",
    "b, (0,)": "reduce_and reduce_or reduce_xor",
    "v, (2, 2)": "lax.split",
    "v, (2,)": "lax.tile",
    "v, (i,), (0,)": "index_take",
    "s, s, (4,)": "rng_uniform",
    "image, (1, 1), (1, 1), 'SAME'": "conv_general_dilated_patches",
    "image, image, (1, 1), [(0, 0), (0, 0)], None, None": "conv_with_general_padding",
    "image, image, image": "dot_product_attention",
    "image, (1, 1)": "avg_pool max_pool min_pool",
    "m, (2, 2), 'linear'": "image.resize",
    "v, (2,), (0,), v[:1], v[:1], 'linear'": "scale_and_translate",
    "m, v": "cholesky_update householder_product",
    "v, v, v, m": "tridiagonal_solve",
    "v, u, eigvals_only=True": "eigh_tridiagonal",
    "v, u": "leslie",
    "(m, i), v": "lu_solve",
    "m, m, m": "solve_sylvester",
    "v, v=2": "bessel_jn",
    "n, v": "expn",
    "i, i, v, v, n_max=2": "sph_harm_y",
    "i, n, v": "multinomial.logpmf multinomial.pmf",
}
SPECIAL = {name: arguments for arguments, names in _SPECIAL.items() for name in names.split()}


def resolve(name):
    """The object with a dotted name, or a skip that names it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        try:
            found = pkgutil.resolve_name(name)
            # A package may export a function under the name of the module that defines it.
            owner, _, last = name.rpartition(".")
            return getattr(sys.modules[owner], last) if inspect.ismodule(found) and owner else found
        except (AttributeError, ImportError):
            # The tables span many versions of JAX and Python, but only the newest of a library.
            if ALL_FACTS and name.partition(".")[0] not in {"jax", *sys.stdlib_module_names}:
                raise
            pytest.skip(f"{name} is not in the installed version")


def is_installed(name):
    return works(lambda: pkgutil.resolve_name(name))


def slow(test):
    return SLOW[0](SLOW[1](test))


def each(table, slow_names=()):
    """Run a test once for every name in a table. `slow_names` are parts of names."""

    def marks(name):
        is_slow = name.startswith(EXTRA_LIBRARIES) or any(part in name for part in slow_names)
        return SLOW if is_slow else ()

    return pytest.mark.parametrize("name", [pytest.param(n, marks=marks(n)) for n in sorted(table)])


def within_its_library(name, action):
    """Most of Haiku works only inside a transformed function."""
    if not name.startswith("haiku.") or "transform" in name or "_apply_rng" in name:
        return action()
    results = []
    resolve("haiku.transform_with_state")(lambda: results.append(action())).init(VALUES["key"])
    return results[0]


def works(action):
    try:
        action()
    except Exception:
        return False
    return True


def positional_parameters(function):
    declared = inspect.signature(function).parameters.values()
    return tuple(each.name for each in declared if each.kind <= each.POSITIONAL_OR_KEYWORD)


def candidates(name):
    parts = name.split(".")
    for suffix in (".".join(parts[-2:]), parts[-1]):
        if suffix in SPECIAL:
            return [SPECIAL[suffix]]
    return USUAL_RANDOM if name.startswith("jax.random.") else USUAL


def on_one_device():
    return jax.sharding.SingleDeviceSharding(jax.devices()[0])


def bind(arguments, values=VALUES):
    """Evaluate a row of arguments to `args, kwargs`."""
    names = {"collect": lambda *a, **k: (a, k), "here": on_one_device}
    return eval(f"collect({arguments})", names | values)


def used_values(arguments):
    names = compile(f"f({arguments})", "sample", "eval").co_names
    return {name: VALUES[name] for name in names if name in VALUES}


def under_jit(function, *args):
    """What `function` returns while jit traces it, tracers and all. Nothing is compiled."""
    results = []
    jax.make_jaxpr(lambda *tracers: results.append(function(*tracers)))(*args)
    return results[0]


def call(function, arguments, values):
    args, kwargs = bind(arguments, values)
    return function(*args, **kwargs)


def call_with_tracers(function, arguments):
    return under_jit(lambda values: call(function, arguments, values), used_values(arguments))


@functools.cache
def jax_sample(name):
    """The first row of arguments that a JAX function accepts under jit."""
    function = resolve(name)
    for arguments in candidates(name):
        with contextlib.suppress(Exception):
            call_with_tracers(function, arguments)
            return arguments
    raise LookupError(f"no sample arguments fit {name}")


@functools.cache
def host_sample(name):
    """The first row of arguments that a NumPy, SciPy or math function accepts."""
    function = resolve(name)
    rows = candidates(name)
    if name.startswith("math."):
        rows = ["n, n"] if name in ("math.gcd", "math.hypot") else ["s", "s, s", "n", "n, n"]
    for row in rows:
        arguments = re.sub(r", (length|size|strip_zeros)=.*", "", row)
        with contextlib.suppress(Exception):
            call(function, arguments, {k: v.copy() for k, v in VALUES.items()})
            return arguments
    raise LookupError(f"no sample arguments fit {name}")


def is_tracer(value):
    return isinstance(value, jax.core.Tracer)


def holds_tracer(value):
    return any(map(is_tracer, jax.tree_util.tree_leaves(value)))


def arrays_in(tree):
    return [leaf for leaf in jax.tree.leaves(tree) if hasattr(leaf, "shape")]


def is_concrete(value):
    """Whether Python may branch on it. Under `grad` a tracer still has its value."""
    try:
        bool(value.sum() > 0 if hasattr(value, "sum") else value)
    except jax.errors.ConcretizationTypeError:
        return False
    return True
