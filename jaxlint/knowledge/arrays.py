"""What operations on arrays give, and what they need, while JAX traces them."""

from jaxlint.knowledge.names import within, words

ARRAY_METADATA = words("dtype itemsize nbytes ndim shape size weak_type")
"""Attributes of a tracer that are Python values."""

ARRAY_VIEWS = words("T imag mT real")

BOOLEAN_METHODS = words("all any")

ARRAY_METHODS = BOOLEAN_METHODS | words(
    """argmax argmin argsort astype clip conj conjugate cumprod cumsum diagonal dot flatten max mean
    min prod ptp ravel repeat reshape round searchsorted squeeze std sum swapaxes take trace
    transpose var"""
)
"""Methods that return one array, and that no built-in container has."""

CONCRETIZING_METHODS = words("item tobytes tolist")

INDEXED_UPDATES = words("add apply divide max min mul multiply power set")
"""Methods of `x.at[i]` that return an updated array and leave `x` alone."""

BOOLEAN_FUNCTIONS = (
    within("jax.lax", "eq ge gt is_finite le lt ne")
    | within(
        "jax.numpy",
        """all allclose any array_equal array_equiv equal greater greater_equal isclose isfinite
        isin isinf isnan isneginf isposinf less less_equal logical_and logical_not logical_or
        logical_xor not_equal signbit""",
    )
    | within("jax.random", "bernoulli")
)
"""The ARRAY_FUNCTIONS whose result is boolean."""

ARRAY_FUNCTIONS = (
    BOOLEAN_FUNCTIONS
    | within(
        "jax.lax",
        """abs acos acosh add argmax argmin asin asinh atan atan2 atanh batch_matmul bessel_i0e
        bessel_i1e betainc bitcast_convert_type bitwise_and bitwise_not bitwise_or bitwise_xor cbrt
        ceil clamp clz complex conj conv conv_general_dilated cos cosh cumlogsumexp cummax cummin
        cumprod cumsum digamma div dot dot_general dynamic_index_in_dim dynamic_slice
        dynamic_slice_in_dim dynamic_update_index_in_dim dynamic_update_slice
        dynamic_update_slice_in_dim erf erf_inv erfc exp exp2 expm1 floor igamma igamma_grad_a
        igammac index_in_dim iota lgamma log log1p logistic max min mul neg nextafter pad
        population_count pow random_gamma_grad reciprocal rem rev round rsqrt select select_n
        shift_left shift_right_arithmetic shift_right_logical sign sin sinh sqrt square sub tan tanh
        zeta""",
    )
    | within(
        "jax.nn",
        """celu elu gelu glu hard_sigmoid hard_silu hard_swish hard_tanh leaky_relu log_sigmoid
        log_softmax logsumexp mish one_hot relu relu6 selu sigmoid silu soft_sign softmax softplus
        sparse_plus sparse_sigmoid squareplus standardize swish tanh""",
    )
    | within(
        "jax.numpy",
        """abs absolute acos acosh add amax amin angle append arange arccos arccosh arcsin arcsinh
        arctan arctan2 arctanh argmax argmin argpartition argsort argwhere around asin asinh atan
        atan2 atanh average bartlett bincount bitwise_and bitwise_count bitwise_invert
        bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor blackman cbrt ceil
        clip column_stack convolve copysign corrcoef correlate cos cosh count_nonzero cov cross
        cumprod cumsum cumulative_sum deg2rad degrees diag diagflat diagonal diff digitize divide
        dot dstack ediff1d einsum exp exp2 expm1 eye fabs flatnonzero flip fliplr flipud float_power
        floor floor_divide fmax fmin fmod gcd geomspace hamming hanning heaviside
        histogram_bin_edges hstack i0 identity inner insert interp invert kaiser kron lcm ldexp
        left_shift lexsort linspace log log10 log1p log2 logaddexp logaddexp2 logspace matmul
        matrix_transpose max maximum mean median min minimum mod multiply nan_to_num nanargmax
        nanargmin nancumprod nancumsum nanmax nanmean nanmedian nanmin nanpercentile nanprod
        nanquantile nanstd nansum nanvar negative nextafter outer packbits partition percentile poly
        polyadd polyder polyint polymul polysub polyval pow power prod ptp quantile rad2deg radians
        reciprocal remainder right_shift rint roll rot90 round searchsorted select setdiff1d sign
        sin sinc sinh sort sort_complex sqrt square stack std subtract sum swapaxes take
        take_along_axis tan tanh tensordot trace trapezoid tri tril triu true_divide trunc union1d
        unique unique_values unwrap vander var vdot vecdot vstack where""",
    )
    | within(
        "jax.numpy.fft",
        """fft fft2 fftfreq fftn fftshift hfft ifft ifft2 ifftn ifftshift ihfft irfft irfft2 irfftn
        rfft rfft2 rfftfreq rfftn""",
    )
    | within(
        "jax.numpy.linalg",
        """cholesky cond cross det diagonal eigvals eigvalsh inv matmul matrix_norm matrix_power
        matrix_rank matrix_transpose multi_dot norm outer pinv solve svdvals tensordot tensorinv
        tensorsolve trace vecdot vector_norm""",
    )
    | within("jax.ops", "segment_max segment_min segment_prod segment_sum")
    | within(
        "jax.random",
        """ball beta binomial bits categorical cauchy chisquare choice dirichlet
        double_sided_maxwell exponential f fold_in gamma geometric gumbel laplace loggamma logistic
        lognormal maxwell multivariate_normal normal orthogonal pareto permutation poisson
        rademacher randint rayleigh split triangular truncated_normal uniform wald weibull_min""",
    )
    | within("jax.scipy.fft", "dct dctn idct idctn")
    | within(
        "jax.scipy.linalg",
        "block_diag cho_solve cholesky det expm hilbert inv solve solve_triangular sqrtm toeplitz",
    )
    | within("jax.scipy.ndimage", "map_coordinates")
    | within("jax.scipy.signal", "convolve convolve2d correlate correlate2d detrend fftconvolve")
    | within(
        "jax.scipy.special",
        """beta betainc betaln digamma entr erf erfc erfinv expit factorial gamma gammainc gammaincc
        gammaln gammasgn i0 i0e i1 i1e kl_div log_ndtr logit logsumexp multigammaln ndtr ndtri poch
        polygamma rel_entr spence xlog1py xlogy zeta""",
    )
    | within("jax.scipy.stats.bernoulli", "cdf logpmf pmf ppf")
    | within(
        "jax.scipy.stats.beta jax.scipy.stats.chi2 jax.scipy.stats.gamma",
        "cdf logcdf logpdf logsf pdf sf",
    )
    | within("jax.scipy.stats.binom", "logpmf pmf")
    | within(
        "jax.scipy.stats.cauchy jax.scipy.stats.norm",
        "cdf isf logcdf logpdf logsf pdf ppf sf",
    )
    | within(
        """jax.scipy.stats.dirichlet jax.scipy.stats.expon jax.scipy.stats.multivariate_normal
        jax.scipy.stats.t""",
        "logpdf pdf",
    )
    | within("jax.scipy.stats.laplace", "cdf logpdf pdf")
    | within("jax.scipy.stats.logistic", "cdf isf logpdf pdf ppf sf")
    | within("jax.scipy.stats.poisson", "cdf logpmf pmf")
    | within("jax.scipy.stats.uniform", "cdf logpdf pdf ppf")
    | within(
        "optax",
        """cosine_distance cosine_similarity global_norm hinge_loss huber_loss kl_divergence
        log_cosh safe_norm sigmoid_binary_cross_entropy sigmoid_focal_loss softmax_cross_entropy
        softmax_cross_entropy_with_integer_labels""",
    )
    | within(
        "optax.losses",
        """convex_kl_divergence cosine_distance cosine_similarity hinge_loss huber_loss
        kl_divergence kl_divergence_with_log_targets log_cosh multiclass_hinge_loss
        multiclass_perceptron_loss perceptron_loss poly_loss_cross_entropy ranking_softmax_loss
        safe_softmax_cross_entropy sigmoid_binary_cross_entropy sigmoid_focal_loss
        softmax_cross_entropy softmax_cross_entropy_with_integer_labels sparsemax_loss
        triplet_margin_loss""",
    )
    | within("optax.tree", "norm")
    | within("optax.tree_utils", "tree_l2_norm")
)
"""Return one JAX array: under jit a tracer even for constants, under vmap when an input is.

`where` belongs here only with three arguments. See also TUPLE_OPTIONS."""

TUPLE_OPTIONS = {
    "jax.nn.logsumexp": words("return_sign"),
    "jax.numpy.average": words("returned"),
    "jax.numpy.linspace": words("retstep"),
    "jax.numpy.unique": words("return_counts return_index return_inverse"),
    "jax.scipy.special.logsumexp": words("return_sign"),
}
"""Keywords that make one of the ARRAY_FUNCTIONS return a tuple."""

CONVERSION_FUNCTIONS = (
    within(
        "jax.lax",
        """broadcast broadcast_in_dim collapse concatenate convert_element_type expand_dims full
        full_like integer_pow reshape slice slice_in_dim squeeze transpose""",
    )
    | within(
        "jax.numpy",
        """array asarray astype block broadcast_to concat concatenate copy delete empty empty_like
        expand_dims full full_like imag moveaxis ones ones_like pad permute_dims repeat resize
        rollaxis squeeze tile transpose zeros zeros_like""",
    )
    | within("jax.random", "PRNGKey clone key key_data wrap_key_data")
)
"""Return one JAX array: under jit a tracer when an input is, and otherwise perhaps not."""

PRESERVING_FUNCTIONS = (
    within("jax", "device_put")
    | within("jax.lax", "stop_gradient")
    | within("jax.numpy", "conj conjugate positive ravel real reshape")
    | within("optax optax.losses", "l2_loss smooth_labels squared_error")
)
"""Return a tracer for a tracer, but a NumPy array or a pytree may come back as one."""

IDENTITY_FUNCTIONS = words("jax.device_put jax.lax.stop_gradient")
"""Those of them that return the same values, in a pytree of the same structure."""

ARRAY_SEQUENCE_FUNCTIONS = (
    within("jax.lax", "sort_key_val top_k")
    | within(
        "jax.numpy",
        """array_split broadcast_arrays diag_indices divmod dsplit frexp histogram histogram2d
        hsplit ix_ meshgrid modf nonzero polydiv split tril_indices triu_indices unique_all
        unique_counts unique_inverse unravel_index unstack vsplit""",
    )
    | within("jax.numpy.linalg", "eig eigh lstsq slogdet")
    | within("jax.scipy.linalg", "lu lu_factor polar rsf2csf schur")
    | within("jax.scipy.signal", "csd istft stft welch")
)
"""Return a tuple or a list of arrays."""

ARRAY_MODULES = tuple(sorted(within("jax", "image. lax. nn. numpy. ops. random. scipy.")))
"""Any other function in these gives tracers for a tracer, unless it is one of PYTHON_RESULTS."""

PYTHON_RESULTS = (
    within("jax.numpy", "array_repr array_str dtype einsum_path isdtype save savez")
    | within("jax.lax", "axis_size broadcast_shapes dtype")
    | within("jax.random", "key_impl")
)

METADATA_FUNCTIONS = within(
    "jax.numpy numpy",
    """broadcast_shapes can_cast finfo iinfo iscomplexobj isrealobj isscalar issubdtype iterable
    ndim promote_types result_type shape size""",
)
"""Return Python values under a trace."""

JOINING_FUNCTIONS = within(
    "jax.numpy numpy",
    "append column_stack concat concatenate dstack hstack insert vstack",
)
"""The result is larger than the array that they add to."""

STACKING_FUNCTIONS = within("jax.numpy numpy", "array asarray stack")
"""The result is as long as the list that they are given."""

SHAPE_CONSTRUCTORS = within("jax.numpy numpy", "arange empty eye full identity ones zeros")
"""The first argument, given alone, is the result's shape or length."""

RANGE_FUNCTIONS = {
    **dict.fromkeys(within("jax.numpy numpy", "arange"), (0, "stop")),
    **dict.fromkeys(within("jax.numpy numpy", "geomspace linspace logspace"), (2, "num")),
}
"""The result has one axis, whose length this argument gives (`stop` only if it stands alone)."""

SIZED_FUNCTIONS = {
    "jax.numpy.bincount": "length",
    **dict.fromkeys(
        within(
            "jax.numpy",
            """argwhere compress extract flatnonzero nonzero setdiff1d union1d unique unique_all
            unique_counts unique_inverse unique_values where""",
        ),
        "size",
    ),
}
"""The result's shape depends on the first argument's values, unless this keyword fixes it.

`where` belongs here only with one argument."""

SIZING_ARGUMENTS: dict[str, tuple[int, str, str, int | None]] = {
    "jax.numpy.delete": (1, "obj", "assume_unique_indices", None),
    "jax.numpy.repeat": (1, "repeats", "total_repeat_length", None),
    **dict.fromkeys(
        within("jax.ops", "segment_max segment_min segment_prod segment_sum"),
        (1, "segment_ids", "num_segments", 2),
    ),
}
"""An argument (position, name) that must be concrete unless an option (name, position) is given."""

Parameters = dict[str, int | None]


def _parameters(*rows: tuple[frozenset[str], Parameters]) -> dict[str, Parameters]:
    return {name: parameters for names, parameters in rows for name in names}


CONCRETE_PARAMETERS = _parameters(
    (within("jax.numpy numpy", "empty ones zeros") | {"jax.numpy.full"}, {"shape": 0}),
    (within("jax.numpy", "arange"), {"start": 0, "stop": 1, "step": 2}),
    (within("jax.numpy", "eye tri"), {"N": 0, "M": 1}),
    (within("jax.numpy", "diag_indices identity tril_indices triu_indices"), {"n": 0}),
    (within("jax.numpy", "bartlett blackman hamming hanning"), {"M": 0}),
    (within("jax.numpy", "geomspace linspace logspace"), {"num": 2}),
    (within("jax.numpy", "broadcast_to reshape"), {"shape": 1}),
    (within("jax.numpy", "resize"), {"new_shape": 1}),
    (within("jax.numpy", "tile"), {"reps": 1}),
    (within("jax.numpy", "pad"), {"pad_width": 1}),
    (within("jax.numpy", "array_split split"), {"indices_or_sections": 1, "axis": 2}),
    (within("jax.numpy", "argpartition partition"), {"kth": 1}),
    (within("jax.numpy", "diag tril triu"), {"k": 1}),
    (within("jax.numpy", "diff"), {"n": 1, "axis": 2}),
    (within("jax.numpy", "swapaxes"), {"axis1": 1, "axis2": 2}),
    (within("jax.numpy", "moveaxis"), {"source": 1, "destination": 2}),
    (within("jax.numpy", "transpose"), {"axes": 1}),
    (
        within(
            "jax.numpy",
            """all amax amin any argmax argmin argsort concatenate count_nonzero cumprod cumsum
            expand_dims flip max mean median min nanmax nanmean nanmin nansum prod sort squeeze
            stack std sum var""",
        )
        | within("jax.nn", "log_softmax logsumexp softmax")
        | within("jax.scipy.special", "logsumexp"),
        {"axis": 1},
    ),
    (within("jax.numpy", "append repeat roll take take_along_axis"), {"axis": 2}),
    (within("jax.numpy", "argwhere flatnonzero nonzero unique"), {"size": None}),
    (within("jax.numpy", "bincount"), {"length": None}),
    (within("jax.numpy.fft", "fft ifft irfft rfft"), {"n": 1, "axis": 2}),
    (within("jax.numpy.fft", "fftfreq rfftfreq"), {"n": 0}),
    (within("jax.numpy.linalg", "matrix_power"), {"n": 1}),
    (within("jax.numpy.linalg", "norm"), {"ord": 1, "axis": 2}),
    (within("jax.nn", "one_hot"), {"num_classes": 1}),
    (within("jax.ops", "segment_max segment_min segment_prod segment_sum"), {"num_segments": 2}),
    (within("jax.lax", "dynamic_slice"), {"slice_sizes": 2}),
    (within("jax.lax", "dynamic_slice_in_dim"), {"slice_size": 2, "axis": 3}),
    (within("jax.lax", "slice"), {"start_indices": 1, "limit_indices": 2}),
    (within("jax.lax", "slice_in_dim"), {"start_index": 1, "limit_index": 2}),
    (within("jax.lax", "top_k"), {"k": 1}),
    (within("jax.lax", "iota"), {"size": 1}),
    (within("jax.lax", "scan"), {"length": 3}),
    (within("jax.random", "split"), {"num": 1}),
    (
        within(
            "jax.random",
            "bits cauchy exponential gumbel laplace logistic normal rademacher randint uniform",
        ),
        {"shape": 1},
    ),
    (within("jax.random", "bernoulli choice dirichlet gamma poisson"), {"shape": 2}),
    (within("jax.random", "beta multivariate_normal truncated_normal"), {"shape": 3}),
    (within("jax.random", "categorical"), {"axis": 2, "shape": 3}),
)
"""Parameters that raise for a tracer, or a tuple that holds one: name, then position if any."""

CONCRETE_METHOD_PARAMETERS = _parameters(
    (
        words("all any argmax argmin argsort cumprod cumsum max mean min prod squeeze std sum var"),
        {"axis": 0},
    ),
    (words("repeat take"), {"axis": 1}),
    (words("swapaxes"), {"axis1": 0, "axis2": 1}),
)
"""The same for the methods of an array. Positions do not count `self`."""

VARIADIC_SHAPE_METHODS = words("reshape transpose")
"""Every positional argument must be concrete."""
