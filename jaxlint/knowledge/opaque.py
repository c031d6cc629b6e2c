"""JAX's functions of a callable that have no row, and why. The analysis claims nothing of them."""

from jaxlint.knowledge.names import within

_NEVER_TRACE = (
    within("jax.debug", "inspect_array_sharding")
    | within("jax.ffi", "register_ffi_target")
    | within("jax.lax.linalg", "schur")
    | within(
        "jax.monitoring",
        """register_event_duration_secs_listener register_event_listener
        register_event_time_span_listener register_scalar_listener
        unregister_event_duration_listener unregister_event_listener
        unregister_event_time_span_listener unregister_scalar_listener""",
    )
)

_MOSTLY_GIVEN_NO_CALLABLE = {
    "jax.experimental.sparse.linalg.lobpcg_standard",
    "jax.experimental.sparse.random_bcoo",
    "jax.numpy.pad",
    "jax.scipy.stats.gaussian_kde",
}

_NEED_A_MESH_OR_A_KERNEL = (
    within("jax", "smap")
    | within("jax.executor", "async_start call_jax collective_group cond jit switch while_loop")
    | within("jax.sharding", "auto_axes explicit_axes")
    | within("jax.experimental.compute_on", "compute_on compute_on2")
    | within("jax.experimental.custom_partitioning", "custom_partitioning")
    | within(
        "jax.experimental.pallas jax.pallas",
        "BlockSpec kernel lower_as_mlir run_scoped run_state",
    )
)

# A row cannot say that keywords stay concrete or hold the callables, that the result is a pair of
# functions or has methods, or that a tree's leaves come with the result so far.
_FIT_NO_ROW = (
    within("jax", "fwd_and_bwd")
    | within("jax.lax", "composite platform_dependent")
    | within("jax.numpy", "ufunc")
    | within("jax.tree", "reduce_associative")
    | within("jax.tree_util", "tree_reduce_associative")
)

_INTERNAL = {
    *within("jax.experimental.ode", "initial_step_size ravel_first_arg runge_kutta_step"),
    *within("jax.experimental.jet", "jet_fun jet_subtrace traceable"),
}

WITHOUT_A_ROW = (
    _NEVER_TRACE | _MOSTLY_GIVEN_NO_CALLABLE | _NEED_A_MESH_OR_A_KERNEL | _FIT_NO_ROW | _INTERNAL
)
