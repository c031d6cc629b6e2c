"""The functions that give one JAX array, whatever they are given."""

from jaxlint.knowledge.names import within

BOOLEAN_FUNCTIONS = (
    within("jax.lax", "eq ge gt is_finite le lt ne reduce_and reduce_or reduce_xor")
    | within(
        "jax.numpy",
        """all allclose any array_equal array_equiv equal greater greater_equal isclose isfinite
        isin isinf isnan isneginf isposinf less less_equal logical_and logical_not logical_or
        logical_xor not_equal signbit""",
    )
    | within("jax.random", "bernoulli")
)
"""The ARRAY_FUNCTIONS whose result is boolean."""

_OF_SCIPY = (
    within("jax.scipy.fft", "dct dctn idct idctn")
    | within("jax.scipy.integrate", "trapezoid")
    | within(
        "jax.scipy.linalg",
        """block_diag cho_solve cholesky circulant companion convolution_matrix det dft
        eigh_tridiagonal expm fiedler fiedler_companion hankel helmert hilbert inv invhilbert
        invpascal leslie lu_solve pascal solve solve_sylvester solve_triangular sqrtm toeplitz""",
    )
    | within("jax.scipy.ndimage", "map_coordinates")
    | within("jax.scipy.signal", "convolve convolve2d correlate correlate2d detrend fftconvolve")
    | within(
        "jax.scipy.special",
        """bernoulli bessel_jn beta betainc betaln boxcox boxcox1p comb dawsn digamma entr erf erfc
        erfcinv erfcx erfinv exp1 expi expit expn factorial gamma gammainc gammaincc gammainccinv
        gammaincinv gammaln gammasgn hyp1f1 hyp2f1 i0 i0e i1 i1e kl_div log_ndtr log_softmax
        loggamma logit logsumexp multigammaln ndtr ndtri ndtri_exp owens_t poch polygamma rel_entr
        softmax spence sph_harm_y wofz xlog1py xlogy zeta""",
    )
    | within("jax.scipy.stats.bernoulli", "cdf logpmf pmf ppf")
    | within(
        "jax.scipy.stats.beta jax.scipy.stats.chi2 jax.scipy.stats.gamma jax.scipy.stats.truncnorm",
        "cdf logcdf logpdf logsf pdf sf",
    )
    | within(
        """jax.scipy.stats.betabinom jax.scipy.stats.binom jax.scipy.stats.geom
        jax.scipy.stats.multinomial jax.scipy.stats.nbinom""",
        "logpmf pmf",
    )
    | within(
        "jax.scipy.stats.cauchy jax.scipy.stats.norm",
        "cdf isf logcdf logpdf logsf pdf ppf sf",
    )
    | within(
        """jax.scipy.stats.dirichlet jax.scipy.stats.multivariate_normal jax.scipy.stats.t
        jax.scipy.stats.vonmises jax.scipy.stats.wrapcauchy""",
        "logpdf pdf",
    )
    | within(
        """jax.scipy.stats.expon jax.scipy.stats.gumbel_l jax.scipy.stats.gumbel_r
        jax.scipy.stats.pareto""",
        "cdf logcdf logpdf logsf pdf ppf sf",
    )
    | within("jax.scipy.stats.gennorm jax.scipy.stats.laplace", "cdf logpdf pdf")
    | within("jax.scipy.stats.logistic", "cdf isf logpdf pdf ppf sf")
    | within("jax.scipy.stats.poisson", "cdf entropy logpmf pmf")
    | within("jax.scipy.stats", "rankdata sem")
    | within("jax.scipy.stats.uniform", "cdf logpdf pdf ppf")
)

_OF_LIBRARIES = (
    within(
        "flax.linen flax.nnx",
        """avg_pool celu dot_product_attention elu gelu glu hard_sigmoid hard_silu hard_swish
        hard_tanh leaky_relu log_sigmoid log_softmax logsumexp max_pool one_hot relu relu6 selu
        sigmoid silu soft_sign softmax softplus standardize swish tanh""",
    )
    | within(
        "optax",
        """convex_kl_divergence cosine_distance cosine_similarity generalized_kl_divergence
        global_norm hinge_loss huber_loss kl_divergence log_cosh safe_norm safe_root_mean_squares
        safe_softmax_cross_entropy sigmoid_binary_cross_entropy sigmoid_focal_loss
        softmax_cross_entropy softmax_cross_entropy_with_integer_labels""",
    )
    | within(
        "optax.losses",
        """binary_dice_loss convex_kl_divergence cosine_distance cosine_similarity dice_loss
        generalized_kl_divergence hinge_loss huber_loss kl_divergence kl_divergence_with_log_targets
        log_cosh multiclass_generalized_dice_loss multiclass_hinge_loss multiclass_perceptron_loss
        ntxent perceptron_loss poly_loss_cross_entropy ranking_softmax_loss
        safe_softmax_cross_entropy sigmoid_binary_cross_entropy sigmoid_focal_loss
        softmax_cross_entropy softmax_cross_entropy_with_integer_labels sparsemax_loss
        triplet_margin_loss""",
    )
    | within("optax.tree", "norm")
    | within("optax.tree_utils", "tree_l2_norm tree_norm")
)

ARRAY_FUNCTIONS = (
    BOOLEAN_FUNCTIONS
    | _OF_SCIPY
    | _OF_LIBRARIES
    | within("jax.image", "resize scale_and_translate")
    | within(
        "jax.lax",
        """abs acos acosh acospi add argmax argmin asin asinh asinpi atan atan2 atan2pi atanh atanpi
        batch_matmul bessel_i0e bessel_i1e betainc bitcast_convert_type bitwise_and bitwise_not
        bitwise_or bitwise_xor broadcasted_iota cbrt ceil clamp clz complex conj conv
        conv_general_dilated conv_general_dilated_patches conv_transpose conv_with_general_padding
        cos cosh cospi cumlogsumexp cummax cummin cumprod cumsum digamma div dot dot_general
        dynamic_index_in_dim dynamic_slice dynamic_slice_in_dim dynamic_update_index_in_dim
        dynamic_update_slice dynamic_update_slice_in_dim erf erf_inv erfc exp exp2 exp2m1 expm1
        floor fma fmuladd igamma igamma_grad_a igammac index_in_dim index_take iota lgamma log log1p
        log2 log2p1 logistic max min mul mulhi neg nextafter one_minus_square pad polynomial
        population_count pow random_gamma_grad reciprocal reduce_max reduce_min reduce_precision
        reduce_prod reduce_sum rem rev round rsqrt scaled_dot select select_n shift_left
        shift_right_arithmetic shift_right_logical sign sin sinh sinpi sqrt square sub tan tanh
        tanpi zeta""",
    )
    | within(
        "jax.lax.linalg",
        """cholesky householder_product lu_pivots_to_permutation symmetric_product triangular_solve
        tridiagonal_solve""",
    )
    | within(
        "jax.nn",
        """celu dot_product_attention elu gelu glu hard_sigmoid hard_silu hard_swish hard_tanh
        leaky_relu log1mexp log_sigmoid log_softmax logmeanexp logsumexp mish one_hot relu relu6
        selu sigmoid silu soft_sign softmax softplus sparse_plus sparse_sigmoid squareplus
        standardize swish tanh""",
    )
    | within(
        "jax.numpy",
        """abs absolute acos acosh add amax amin angle append arange arccos arccosh arcsin arcsinh
        arctan arctan2 arctanh argmax argmin argpartition argsort argwhere around asin asinh atan
        atan2 atanh average bartlett bincount bitwise_and bitwise_count bitwise_invert
        bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor blackman cbrt ceil
        choose clip column_stack convolve copysign corrcoef correlate cos cosh count_nonzero cov
        cross cumprod cumsum cumulative_prod cumulative_sum deg2rad degrees diag diagflat diagonal
        diff digitize divide dot dstack ediff1d einsum exp exp2 expm1 eye fabs fill_diagonal
        flatnonzero flip fliplr flipud float_power floor floor_divide fmax fmin fmod gcd geomspace
        hamming hanning heaviside histogram_bin_edges hstack hypot i0 identity inner insert interp
        invert kaiser kron lcm ldexp left_shift lexsort linspace log log10 log1p log2 logaddexp
        logaddexp2 logspace matmul matrix_transpose matvec max maximum mean median min minimum mod
        multiply nan_to_num nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmedian nanmin
        nanpercentile nanprod nanquantile nanstd nansum nanvar negative nextafter outer packbits
        partition percentile place poly polyadd polyder polyfit polyint polymul polysub polyval pow
        power prod ptp put put_along_axis quantile rad2deg radians ravel_multi_index reciprocal
        remainder right_shift rint roll roots rot90 round searchsorted select setdiff1d sign sin
        sinc sinh sort sort_complex spacing sqrt square stack std subtract sum swapaxes take
        take_along_axis tan tanh tensordot trace trapezoid tri tril triu true_divide trunc union1d
        unique unique_values unpackbits unwrap vander var vdot vecdot vecmat vstack where""",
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
        double_sided_maxwell exponential f fold_in gamma generalized_normal geometric gumbel laplace
        loggamma logistic lognormal maxwell multinomial multivariate_normal normal orthogonal pareto
        permutation poisson rademacher randint rayleigh split t triangular truncated_normal uniform
        wald weibull_min""",
    )
)
"""Return one JAX array: under jit a tracer even for constants, under vmap when an input is.

`where` belongs here only with three arguments. See also TUPLE_OPTIONS."""
