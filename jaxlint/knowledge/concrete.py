"""The parameters whose value Python has to know while JAX traces."""

from jaxlint.knowledge.names import within

Parameters = dict[str, int | None]
"""Each name with its position, or None if it is given only by keyword."""


def _parameters(written: str) -> Parameters:
    parts = (each.partition(":") for each in written.split())
    return {name: int(position) if position else None for name, _, position in parts}


_FUNCTIONS = {
    "flax.linen flax.nnx": {
        "avg_pool": "window_shape:1 strides:2 count_include_pad:4",
        "gelu": "approximate:1",
        "glu log_softmax softmax standardize": "axis:1",
        "logsumexp": "axis:1 keepdims:3 return_sign:4",
        "max_pool": "window_shape:1 strides:2",
        "one_hot": "num_classes:1 axis",
    },
    "jax": {
        "device_put": "donate may_alias",
    },
    "jax.image": {
        "resize": "shape:1 antialias:3",
        "scale_and_translate": "shape:1 spatial_dims:2 antialias:6",
    },
    "jax.lax": {
        "approx_max_k approx_min_k": "k:1 reduction_dimension:2 aggregate_to_topk:5",
        "argmax argmin stack unstack": "axis:1",
        "associative_scan": "reverse:2 axis:3",
        "broadcast": "sizes:1",
        "broadcast_in_dim": "shape:1 broadcast_dimensions:2",
        "broadcast_to_rank": "rank:1",
        "broadcasted_iota": "shape:1 dimension:2",
        "collapse": "start_dimension:1 stop_dimension:2",
        "concatenate": "dimension:1",
        "conv": "window_strides:2",
        "reduce_window": "window_dimensions:3 window_strides:4",
        "conv_general_dilated": (
            "window_strides:2 lhs_dilation:4 rhs_dilation:5 feature_group_count:7 "
            "batch_group_count:8"
        ),
        "conv_general_dilated_patches": (
            "filter_shape:1 window_strides:2 lhs_dilation:4 rhs_dilation:5"
        ),
        "conv_transpose": "strides:2 rhs_dilation:4 transpose_kernel:6 use_consistent_padding:9",
        "conv_with_general_padding": "window_strides:2 padding:3 lhs_dilation:4 rhs_dilation:5",
        "cumlogsumexp cummax cummin cumprod cumsum": "axis:1 reverse:2",
        "dynamic_index_in_dim": "axis:2 keepdims:3 allow_negative_indices",
        "dynamic_slice": "slice_sizes:2 allow_negative_indices",
        "dynamic_slice_in_dim": "slice_size:2 axis:3 allow_negative_indices",
        "dynamic_update_index_in_dim dynamic_update_slice_in_dim": "axis:3 allow_negative_indices",
        "dynamic_update_slice": "allow_negative_indices",
        "empty full": "shape:0",
        "expand_dims rev": "dimensions:1",
        "fori_loop": "unroll",
        "full_like": "shape:3",
        "index_in_dim": "index:1 axis:2 keepdims:3",
        "index_take": "axes:2",
        "integer_pow": "y:1",
        "iota": "size:1",
        "map": "batch_size",
        "pad": "padding_config:2",
        "reduce_and reduce_max reduce_min reduce_or reduce_prod reduce_sum reduce_xor": "axes:1",
        "reduce_precision": "exponent_bits:1 mantissa_bits:2",
        "reshape": "new_sizes:1 dimensions:2",
        "scan": "length:3 unroll:5",
        "slice": "start_indices:1 limit_indices:2 strides:3",
        "slice_in_dim": "start_index:1 limit_index:2 stride:3 axis:4",
        "sort": "dimension:1 num_keys:3",
        "sort_key_val": "dimension:2",
        "split": "sizes:1 axis:2",
        "tile": "reps:1",
        "top_k": "k:1 axis",
        "transpose": "permutation:1",
    },
    "jax.lax.linalg": {
        "cholesky": "symmetrize_input",
        "eig": "compute_left_eigenvectors compute_right_eigenvectors",
        "lu_pivots_to_permutation": "permutation_size:1",
        "qdwh": "is_hermitian max_iterations eps",
        "qr": "pivoting full_matrices",
        "schur": "compute_schur_vectors",
        "svd": "full_matrices compute_uv",
        "symmetric_product": "alpha beta symmetrize_output",
        "triangular_solve": "left_side conjugate_a",
        "tridiagonal_solve": "perturb_singular",
    },
    "jax.nn": {
        "dot_product_attention": "is_causal local_window_size return_residual",
        "gelu": "approximate:1",
        "glu log_softmax softmax standardize": "axis:1",
        "logmeanexp": "axis:1 keepdims:3",
        "logsumexp": "axis:1 keepdims:3 return_sign:4",
        "one_hot": "num_classes:1 axis",
    },
    "jax.numpy": {
        "all amax amin any argmax argmin max min nanargmax nanargmin nanmax": "axis:1 keepdims:3",
        "nanmin ptp": "axis:1 keepdims:3",
        "allclose isclose": "equal_nan:4",
        "angle": "deg:1",
        "append delete roll unwrap": "axis:2",
        "apply_along_axis concatenate cumprod cumsum expand_dims flip lexsort": "axis:1",
        "nancumprod nancumsum packbits squeeze stack": "axis:1",
        "arange": "start:0 stop:1 step:2",
        "argpartition partition": "kth:1 axis:2",
        "argsort sort": "axis:1 descending",
        "argwhere extract flatnonzero nonzero union1d unique_all unique_counts": "size",
        "unique_inverse unique_values where": "size",
        "around round": "decimals:1",
        "array": "ndmin",
        "array_equal": "equal_nan:2",
        "array_split split": "indices_or_sections:1 axis:2",
        "asarray astype": "copy",
        "average": "axis:1 returned:3 keepdims:4",
        "bartlett blackman hamming hanning kaiser": "M:0",
        "bincount": "minlength:2 length",
        "broadcast_to fromfunction reshape": "shape:1",
        "compress": "axis:2 size",
        "concat gradient unstack vecdot": "axis",
        "corrcoef": "rowvar:2",
        "count_nonzero": "axis:1 keepdims:2",
        "cov": "rowvar:2 bias:3",
        "cross": "axisa:2 axisb:3 axisc:4 axis:5",
        "cumulative_prod cumulative_sum": "axis include_initial",
        "diag diagflat tril tril_indices_from triu triu_indices_from": "k:1",
        "diag_indices": "n:0 ndim:1",
        "diagonal": "offset:1 axis1:2 axis2:3",
        "diff": "n:1 axis:2",
        "digitize": "right:2",
        "dsplit hsplit vsplit": "indices_or_sections:1",
        "empty full ones zeros": "shape:0",
        "empty_like ones_like zeros_like": "shape:2",
        "eye tri": "N:0 M:1",
        "fill_diagonal": "wrap:2",
        "full_like": "shape:3",
        "geomspace": "num:2 endpoint:3 axis:5",
        "histogram histogramdd": "density:4",
        "histogram2d": "density:5",
        "identity": "n:0",
        "indices": "dimensions:0 sparse:2",
        "insert put_along_axis trapezoid": "axis:3",
        "intersect1d": "assume_unique:2 return_indices:3 size",
        "isin": "invert:3",
        "linspace": "num:2 endpoint:3 retstep:4 axis:6",
        "logspace": "num:2 endpoint:3 axis:6",
        "mean median nanmean nanmedian nanprod nansum": "axis:1 keepdims:4",
        "meshgrid": "copy sparse",
        "moveaxis": "source:1 destination:2",
        "nanpercentile nanquantile percentile quantile": "axis:2 keepdims:6",
        "nanstd nanvar std var": "axis:1 keepdims:5",
        "pad": "pad_width:1",
        "permute_dims transpose": "axes:1",
        "polyder polyint": "m:1",
        "polydiv polymul": "trim_leading_zeros",
        "polyfit": "deg:2 rcond:3 full:4 cov:6",
        "polyval": "unroll",
        "prod sum": "axis:1 keepdims:4 promote_integers:7",
        "ravel_multi_index": "dims:1",
        "repeat": "axis:2 total_repeat_length",
        "resize": "new_shape:1",
        "rollaxis": "axis:1 start:2",
        "roots": "strip_zeros",
        "rot90": "k:1 axes:2",
        "setdiff1d setxor1d": "assume_unique:2 size",
        "swapaxes": "axis1:1 axis2:2",
        "take": "axis:2 unique_indices:5 indices_are_sorted:6",
        "take_along_axis": "axis:2 wrap_negative_indices",
        "tensordot": "axes:2",
        "tile": "reps:1",
        "trace": "axis1:2 axis2:3",
        "tril_indices triu_indices": "n:0 k:1 m:2",
        "unique": "return_index:1 return_inverse:2 return_counts:3 axis:4 equal_nan size",
        "unpackbits": "axis:1 count:2",
        "vander": "N:1 increasing:2",
    },
    "jax.numpy.fft": {
        "fft hfft ifft ihfft irfft rfft": "n:1 axis:2",
        "fft2 fftn ifft2 ifftn irfft2 irfftn rfft2 rfftn": "s:1 axes:2",
        "fftfreq rfftfreq": "n:0",
        "fftshift ifftshift": "axes:1",
    },
    "jax.numpy.linalg": {
        "cholesky": "upper symmetrize_input",
        "cond": "p:1",
        "cross vecdot": "axis",
        "diagonal": "offset",
        "eigh": "symmetrize_input:2",
        "eigvalsh": "symmetrize_input",
        "lstsq": "numpy_resid",
        "matrix_norm": "keepdims",
        "matrix_power": "n:1",
        "matrix_rank": "hermitian",
        "norm": "ord:1 axis:2 keepdims:3",
        "pinv": "hermitian:2",
        "svd": "full_matrices:1 compute_uv:2 hermitian:3",
        "tensordot": "axes",
        "tensorinv": "ind:1",
        "vector_norm": "axis keepdims ord",
    },
    "jax.ops": {
        "segment_max segment_min segment_prod segment_sum": "num_segments:2 bucket_size:5",
    },
    "jax.random": {
        "ball": "d:1 shape:3",
        "bernoulli chisquare dirichlet gamma generalized_normal geometric loggamma": "shape:2",
        "lognormal pareto poisson rayleigh t wald": "shape:2",
        "beta binomial double_sided_maxwell f multivariate_normal truncated_normal": "shape:3",
        "weibull_min": "shape:3",
        "bits cauchy exponential gumbel laplace logistic maxwell normal rademacher": "shape:1",
        "randint uniform": "shape:1",
        "categorical": "axis:2 shape:3 replace:4",
        "choice": "shape:2 replace:3 axis:5",
        "multinomial": "shape unroll",
        "orthogonal": "n:1 shape:2 m:4",
        "permutation": "axis:2 independent:3",
        "split": "num:1",
        "triangular": "shape:4",
    },
    "jax.scipy.fft": {
        "dct idct": "type:1 n:2 axis:3",
        "dctn idctn": "type:1 s:2 axes:3",
    },
    "jax.scipy.integrate": {
        "trapezoid": "axis:3",
    },
    "jax.scipy.linalg": {
        "cho_factor cholesky": "lower:1",
        "convolution_matrix": "n:1",
        "dft hilbert invhilbert invpascal pascal": "n:0",
        "eigh": "eigvals_only:3 type:8",
        "eigh_tridiagonal": "eigvals_only",
        "expm": "upper_triangular max_squarings",
        "helmert": "n:0 full:1",
        "lu": "permute_l:1",
        "lu_solve solve_triangular": "trans:2",
        "sqrtm": "blocksize:1",
        "svd": "full_matrices:1 compute_uv:2",
    },
    "jax.scipy.ndimage": {
        "map_coordinates": "order:2",
    },
    "jax.scipy.signal": {
        "csd": "nperseg:4 noverlap:5 nfft:6 return_onesided:8 axis:10",
        "detrend": "axis:1 bp:3",
        "fftconvolve": "axes:3",
        "istft": "nperseg:3 noverlap:4 input_onesided:6 time_axis:8 freq_axis:9",
        "stft": "nperseg:3 noverlap:4 nfft:5 return_onesided:7 padded:9 axis:10",
        "welch": "nperseg:3 noverlap:4 nfft:5 return_onesided:7 axis:9",
    },
    "jax.scipy.special": {
        "bernoulli": "n:0",
        "bessel_jn": "v n_iter",
        "factorial": "exact:1",
        "log_ndtr": "series_order:1",
        "log_softmax softmax": "axis",
        "logsumexp": "axis:1 keepdims:3 return_sign:4",
        "multigammaln": "d:1",
        "sph_harm_y": "n_max:5",
    },
    "jax.scipy.stats": {
        "mode": "axis:1 keepdims:3",
        "rankdata": "axis",
        "sem": "axis:1 keepdims",
    },
    "numpy": {
        "empty ones zeros": "shape:0",
    },
    "optax": {
        "convex_kl_divergence generalized_kl_divergence kl_divergence": "axis:2",
        "softmax_cross_entropy softmax_cross_entropy_with_integer_labels": "axis:2",
        "cosine_distance cosine_similarity smooth_labels": "axis",
        "safe_norm": "ord:2 axis:3 keepdims:4",
    },
    "optax.losses": {
        "binary_dice_loss": "apply_sigmoid",
        "convex_kl_divergence generalized_kl_divergence kl_divergence": "axis:2",
        "kl_divergence_with_log_targets softmax_cross_entropy": "axis:2",
        "softmax_cross_entropy_with_integer_labels": "axis:2",
        "cosine_distance cosine_similarity poly_loss_cross_entropy smooth_labels": "axis",
        "dice_loss multiclass_generalized_dice_loss": "apply_softmax ignore_background",
        "triplet_margin_loss": "axis:3",
    },
    "optax.tree": {
        "norm": "ord:1 squared:2",
    },
    "optax.tree_utils": {
        "tree_norm": "ord:1 squared:2",
    },
}

# A layer raises for these when it is called.
_LIBRARIES = {
    "chex": {
        "assert_equal": "first:0 second:1",
        "assert_is_divisible": "numerator:0 denominator:1",
        "assert_scalar assert_scalar_negative assert_scalar_non_negative": "x:0",
        "assert_scalar_in assert_scalar_positive": "x:0",
    },
    "flax.linen": {
        "BatchNorm": "use_running_average:0",
        "Conv ConvTranspose Dense DenseGeneral": "features:0",
        "Dropout": "rate:0 deterministic:2",
    },
    "haiku": {"Linear": "output_size:0"},
    "numpyro": {"plate": "size:1"},
}

CONCRETE_PARAMETERS: dict[str, Parameters] = {
    name: _parameters(written)
    for modules, rows in (*_FUNCTIONS.items(), *_LIBRARIES.items())
    for functions, written in rows.items()
    for name in within(modules, functions)
}
"""They raise for a tracer, or a tuple that holds one."""

COUNTS_OR_ARRAYS: dict[str, Parameters] = {
    "jax.numpy.histogram": {"bins": 1},
    "jax.numpy.histogram2d": {"bins": 2},
    "jax.numpy.histogram_bin_edges": {"bins": 1},
    "jax.random.choice": {"a": 1},
    "jax.random.permutation": {"x": 1},
}
"""They take a traced array, but a single number is a count and has to be concrete."""

_METHODS = {
    "all any argmax argmin max min ptp": "axis:0 keepdims:2",
    "argsort cumprod cumsum squeeze": "axis:0",
    "diagonal": "offset:0 axis1:1 axis2:2",
    "mean prod sum": "axis:0 keepdims:3",
    "repeat": "axis:1 total_repeat_length",
    "round": "decimals:0",
    "std var": "axis:0 keepdims:4",
    "swapaxes": "axis1:0 axis2:1",
    "take": "axis:1",
}

CONCRETE_METHOD_PARAMETERS: dict[str, Parameters] = {
    name: _parameters(written) for methods, written in _METHODS.items() for name in methods.split()
}
"""The same for the methods of an array. Positions do not count `self`."""
