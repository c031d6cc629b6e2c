"""What operations on arrays give, and what they need, while JAX traces them."""

from jaxlint.knowledge.array_functions import ARRAY_FUNCTIONS as ARRAY_FUNCTIONS
from jaxlint.knowledge.array_functions import BOOLEAN_FUNCTIONS as BOOLEAN_FUNCTIONS
from jaxlint.knowledge.concrete import CONCRETE_METHOD_PARAMETERS as CONCRETE_METHOD_PARAMETERS
from jaxlint.knowledge.concrete import CONCRETE_PARAMETERS as CONCRETE_PARAMETERS
from jaxlint.knowledge.names import within, words

ARRAY_METADATA = words("dtype itemsize nbytes ndim shape size weak_type")
"""Attributes of a tracer that are Python values."""

WORK_WHEN_DELETED = words("delete is_deleted sharding")
"""Besides its metadata: what can still be asked of an array whose buffer was donated."""

ARRAY_VIEWS = words("T imag mT real")

BOOLEAN_TYPES = within("builtins jax.numpy numpy", "bool") | within("jax.numpy numpy", "bool_")

BOOLEAN_METHODS = words("all any")

KEEPS_A_MASK = within("jax.numpy", "flip ravel roll squeeze transpose tril triu")
"""Given a boolean array, they give one."""

COMPUTING_METHODS = BOOLEAN_METHODS | words(
    """argmax argmin argsort cumprod cumsum dot max mean min prod ptp searchsorted std sum take
    trace var"""
)
"""Under jit they give a tracer even for a constant JAX array."""

REDUCTIONS = words("max mean min prod std sum var")
"""Methods, and functions of those names, whose result has lost one or all of the axes."""

ARRAY_METHODS = COMPUTING_METHODS | words(
    """astype clip conj conjugate diagonal flatten ravel repeat reshape round squeeze swapaxes
    transpose"""
)
"""Methods that return one array, and that no built-in container has."""

CONCRETIZING_METHODS = words("item tobytes tolist")

INDEXED_UPDATES = words("add apply divide max min mul multiply power set")
"""Methods of `x.at[i]` that return an updated array and leave `x` alone."""

TUPLE_OPTIONS = {
    **dict.fromkeys(within("flax.linen flax.nnx jax.nn", "logsumexp"), words("return_sign")),
    "jax.numpy.average": words("returned"),
    "jax.numpy.linspace": words("retstep"),
    "jax.numpy.polyfit": words("cov full"),
    "jax.numpy.unique": words("return_counts return_index return_inverse"),
    "jax.scipy.special.logsumexp": words("return_sign"),
}
"""Keywords that make one of the ARRAY_FUNCTIONS return a tuple."""

NEW_ARRAY_FUNCTIONS = within(
    "jax.numpy", "array copy empty empty_like ones ones_like zeros zeros_like"
) | within("jax.random", "PRNGKey key")
"""Under jit they give a tracer whatever they are given, unless `copy=` says otherwise."""

FILLING_FUNCTIONS = within("jax.lax jax.numpy", "full full_like")
"""Their second argument, `fill_value`, is the data."""

CONVERSION_FUNCTIONS = (
    NEW_ARRAY_FUNCTIONS
    | FILLING_FUNCTIONS
    | within(
        "jax.lax",
        """broadcast broadcast_in_dim broadcast_like broadcast_to_rank collapse concatenate
        convert_element_type empty expand_dims integer_pow reshape slice slice_in_dim
        squeeze stack tile transpose""",
    )
    | within(
        "jax.numpy",
        """asarray astype block broadcast_to concat concatenate delete expand_dims imag moveaxis pad
        permute_dims repeat resize rollaxis squeeze tile transpose""",
    )
    | within("jax.random", "clone key_data wrap_key_data")
)
"""Return one JAX array: under jit a tracer, unless a constant JAX array comes back as it is."""

IDENTITY_FUNCTIONS = (
    within("jax", "ad_checkpoint.checkpoint_name device_put")
    | within("jax.lax", "optimization_barrier stop_gradient with_sharding_constraint")
    | within("equinox", "error_if filter_shard")
)
"""Return the same values, in a pytree of the same structure."""

PRESERVING_FUNCTIONS = (
    IDENTITY_FUNCTIONS
    | within("jax.numpy", "conj conjugate positive ravel real reshape")
    | within("optax optax.losses", "l2_loss smooth_labels squared_error")
    | within("einops", "einsum rearrange reduce repeat")
)
"""Return a tracer for a tracer, but a NumPy array or a pytree may come back as one."""

ARRAY_SEQUENCE_FUNCTIONS = (
    within("jax.lax", "approx_max_k approx_min_k sort_key_val split top_k unstack")
    | within("jax.lax.linalg", "eig hessenberg lu qdwh schur tridiagonal")
    | within(
        "jax.numpy",
        """array_split broadcast_arrays diag_indices diag_indices_from divmod dsplit frexp histogram
        histogram2d hsplit ix_ meshgrid minmax modf nonzero polydiv split top_k tril_indices
        tril_indices_from triu_indices triu_indices_from unique_all unique_counts unique_inverse
        unravel_index unstack vsplit""",
    )
    | within("jax.numpy.linalg", "eig eigh lstsq slogdet")
    | within("jax.scipy.cluster.vq", "vq")
    | within("jax.scipy.linalg", "lu lu_factor polar rsf2csf schur")
    | within("jax.scipy.signal", "csd istft stft welch")
    | within("jax.scipy.special", "fresnel sici")
    | within("jax.scipy.stats", "mode")
)
"""Return a tuple or a list of arrays, which under jit are tracers even for constants."""

TREE_FUNCTIONS = (
    within("optax", "apply_updates incremental_update")
    | within("equinox", "apply_updates")
    | within("jax.tree", "unflatten")
    | within("jax.tree_util", "tree_unflatten")
)
"""Return a pytree of tracers, if the leaves of their second argument are tracers."""

RESHAPE_A_TREE = within("flax.core", "freeze unfreeze") | within(
    "flax.traverse_util", "flatten_dict unflatten_dict"
)
"""They hold the leaves of their first argument in another structure."""

PLACER = "jax.device_put"
"""It makes a JAX array of any array, with the same values."""

PATTERN_FUNCTIONS = within("einops", "rearrange reduce repeat")
"""Their keywords give the lengths of axes, which have to be concrete."""

MODULE_UPDATERS = within("equinox", "apply_updates")
"""They give a module like their first argument, with new arrays."""

ARRAY_MODULES = tuple(sorted(within("jax", "image. lax. nn. numpy. ops. random. scipy.")))
"""Any other function in these gives tracers for a tracer, unless it is one of PYTHON_RESULTS."""

PYTHON_RESULTS = (
    within("jax.numpy", "array_repr array_str dtype einsum_path isdtype save savez")
    | within("jax.lax", "axis_size broadcast_shapes dce_sink dtype")
    | within("jax.random", "key_dtype key_impl")
)

METADATA_FUNCTIONS = within(
    "jax.numpy numpy",
    """broadcast_shapes can_cast finfo iinfo iscomplexobj isrealobj isscalar issubdtype iterable
    ndim promote_types result_type shape size""",
)
"""Return Python values under a trace."""

KEEPS_THE_SHAPE = within("jax.numpy numpy", "roll")

FLATTENERS = within("jax.flatten_util", "ravel_pytree")
"""They give one array of all the leaves, and a function."""

STACKING_FUNCTIONS = within("jax.numpy numpy", "array asarray stack")
"""The result is as long as the list that they are given."""

RANGE_FUNCTIONS = {
    **dict.fromkeys(within("jax.numpy numpy", "arange"), (0, "stop")),
    **dict.fromkeys(within("jax.numpy numpy", "geomspace linspace logspace"), (2, "num")),
}
"""The result has one axis, whose length this argument gives (`stop` only if it stands alone)."""

SIZED_FUNCTIONS = {
    **dict.fromkeys(
        within("jax.experimental.sparse", "BCOO.fromdense BCSR.fromdense bcoo_fromdense"), "nse"
    ),
    "jax.numpy.bincount": "length",
    "jax.numpy.roots": "strip_zeros",
    "jax.numpy.trim_zeros": "",  # No keyword does.
    **dict.fromkeys(
        within(
            "jax.numpy",
            """argwhere compress extract flatnonzero intersect1d nonzero setdiff1d setxor1d union1d
            unique unique_all unique_counts unique_inverse unique_values where""",
        ),
        "size",
    ),
}
"""The result's shape depends on the first argument's values, unless this keyword fixes it.

`where` belongs here only with one argument."""

STAGE_EVEN_CONSTANTS = frozenset(name for name in SIZED_FUNCTIONS if name.startswith("jax.numpy."))
"""Under jit, they raise without their keyword whatever they are given."""

NAMESPACE_METHOD = "__array_namespace__"
"""On a JAX array, it gives `jax.numpy`."""

SIZING_ARGUMENTS: dict[str, tuple[int, str, str, int | None]] = {
    "jax.numpy.delete": (1, "obj", "assume_unique_indices", None),
    "jax.numpy.repeat": (1, "repeats", "total_repeat_length", None),
    **dict.fromkeys(
        within("jax.ops", "segment_max segment_min segment_prod segment_sum"),
        (1, "segment_ids", "num_segments", 2),
    ),
}
"""An argument (position, name) that must be concrete unless an option (name, position) is given."""

VARIADIC_SHAPE_METHODS = words("reshape transpose")
"""Every positional argument must be concrete."""
