"""Factories of Optax, JAX and Flax whose results are never equal, even for equal arguments."""

from jaxlint.knowledge.names import within

TRANSFORMATION_FACTORIES = within(
    "optax",
    """adabelief adadelta adafactor adagrad adam adamax adamaxw adamw adan adaptive_grad_clip
    add_decayed_weights amsgrad apply_every apply_if_finite centralize chain clip clip_by_block_rms
    clip_by_global_norm ema flatten fromage identity keep_params_nonnegative lamb lars lbfgs lion
    lookahead masked multi_transform nadam nadamw named_chain novograd optimistic_gradient_descent
    partition polyak_sgd radam rmsprop rprop scale scale_by_adadelta scale_by_adam scale_by_adamax
    scale_by_amsgrad scale_by_backtracking_linesearch scale_by_belief scale_by_factored_rms
    scale_by_lbfgs scale_by_learning_rate scale_by_lion scale_by_novograd scale_by_radam
    scale_by_rms scale_by_rss scale_by_schedule scale_by_sign scale_by_stddev scale_by_trust_ratio
    scale_by_yogi scale_by_zoom_linesearch set_to_zero sgd sign_sgd sm3 trace yogi zero_nans""",
) | within(
    "optax.contrib",
    """acprop ademamix adopt cocob dadapt_adamw dog dowg mechanize momo momo_adam muon prodigy
    reduce_on_plateau sam schedule_free schedule_free_adamw schedule_free_sgd sophia""",
)
"""Return a `GradientTransformation`: a named tuple of new functions."""

OWN_TRANSFORMATIONS = within("optax", "GradientTransformation GradientTransformationExtraArgs")
"""Named tuples of the user's own `init` and `update`. A step of what holds one calls the second."""

SCHEDULED = {
    **dict.fromkeys(
        within(
            "optax",
            """adabelief adadelta adafactor adagrad adam adamax adamaxw adamw adan amsgrad fromage
            lamb lars lion nadam nadamw novograd radam rmsprop scale_by_learning_rate sgd sign_sgd
            yogi""",
        ),
        "learning_rate",
    ),
    "optax.scale_by_schedule": "step_size_fn",
}
"""The first parameter of these may be a function, which each step calls with an array."""

COMPILING_STEPS = within(
    "optax",
    """MultiSteps apply_if_finite contrib.mechanize lbfgs scale_by_backtracking_linesearch
    scale_by_lbfgs scale_by_zoom_linesearch""",
)
"""Their step hands new closures to JAX's control flow, so outside a trace each step compiles."""

UPDATING_METHOD = "update"
"""On a transformation, it gives the updates and the next state."""
STEPPING_METHODS = ("apply_gradients", UPDATING_METHOD)
"""On a transformation, or on an object that holds one, they take a step."""

_INITIALIZERS = "jax.nn.initializers flax.linen.initializers flax.nnx.initializers"

RANDOM_INITIALIZERS = within(
    _INITIALIZERS,
    """delta_orthogonal glorot_normal glorot_uniform he_normal he_uniform kaiming_normal
    kaiming_uniform lecun_normal lecun_uniform normal orthogonal truncated_normal uniform
    variance_scaling xavier_normal xavier_uniform""",
)

_SCHEDULES = within(
    "optax optax.schedules",
    """constant_schedule cosine_decay_schedule cosine_onecycle_schedule exponential_decay
    join_schedules linear_onecycle_schedule linear_schedule piecewise_constant_schedule
    piecewise_interpolate_schedule polynomial_schedule warmup_constant_schedule
    warmup_cosine_decay_schedule warmup_exponential_decay_schedule""",
)

STEADY_SCHEDULES = within(
    "optax optax.schedules",
    """cosine_decay_schedule cosine_onecycle_schedule linear_onecycle_schedule linear_schedule
    polynomial_schedule warmup_cosine_decay_schedule""",
)
"""Their function gives another value for each step, up to the last."""

CALLABLE_FACTORIES = _SCHEDULES | RANDOM_INITIALIZERS | within(_INITIALIZERS, "constant")
"""Return a new function."""
