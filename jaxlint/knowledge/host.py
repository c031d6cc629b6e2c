"""Functions of NumPy, SciPy and the standard library, as they behave while JAX traces."""

from jaxlint.knowledge.arrays import (
    ARRAY_FUNCTIONS,
    ARRAY_SEQUENCE_FUNCTIONS,
    CONVERSION_FUNCTIONS,
    PRESERVING_FUNCTIONS,
)
from jaxlint.knowledge.names import within, words

HOST_READERS_OF_ANY = (
    within("math", "atan2 comb copysign fmod gcd hypot isclose nextafter pow remainder")
    | within(
        "numpy",
        """add allclose append arctan2 atan2 bitwise_and bitwise_left_shift bitwise_or
        bitwise_right_shift bitwise_xor choose compress convolve copysign correlate cross delete
        digitize divide divmod dot equal extract float_power floor_divide fmax fmin fmod full
        full_like gcd greater greater_equal heaviside histogram2d hypot inner insert interp
        intersect1d isclose isin kaiser kron lcm ldexp left_shift less less_equal logaddexp
        logaddexp2 logical_and logical_or logical_xor matmul maximum minimum mod multiply
        nanpercentile nanquantile nextafter not_equal outer percentile polyadd polydiv polymul
        polysub polyval pow power quantile remainder right_shift select setdiff1d setxor1d subtract
        tensordot true_divide union1d vdot vecdot where""",
    )
    | within("numpy.linalg", "cross lstsq matmul outer solve tensordot tensorsolve vecdot")
    | within("scipy.linalg", "cho_solve lstsq solve solve_triangular")
    | within(
        "numpy.testing",
        "assert_allclose assert_array_almost_equal assert_array_equal",
    )
    | within("scipy.interpolate", "CubicSpline interp1d")
    | within("scipy.signal", "convolve convolve2d correlate fftconvolve")
    | within("scipy.spatial.distance", "cdist")
    | within(
        "scipy.special",
        """beta betainc betaln comb gammainc gammaincc iv ive jv kl_div kv polygamma rel_entr
        xlog1py xlogy""",
    )
)
"""Raise for a tracer in any positional argument."""

HOST_READERS = (
    HOST_READERS_OF_ANY
    | within(
        "math",
        """acos acosh asin asinh atan atanh ceil cos cosh degrees erf erfc exp expm1 fabs factorial
        floor frexp gamma isfinite isinf isnan isqrt lcm lgamma log log10 log1p log2 modf perm
        radians sin sinh sqrt tan tanh ulp""",
    )
    | within(
        "numpy",
        """abs absolute acos acosh angle arange arccos arccosh arcsin arcsinh arctan arctanh
        argpartition argwhere array asanyarray asarray asarray_chkfinite ascontiguousarray
        asfortranarray asin asinh atan atanh atleast_1d atleast_2d atleast_3d average bartlett
        bincount bitwise_count bitwise_invert bitwise_not blackman block broadcast_arrays
        broadcast_to cbrt ceil column_stack concat concatenate conj conjugate copy corrcoef cos cosh
        count_nonzero cov deg2rad degrees diag diag_indices diagflat diagonal diff dstack ediff1d
        empty_like exp exp2 expand_dims expm1 eye fabs fix flatnonzero fliplr flipud floor frexp
        geomspace gradient hamming hanning histogram histogram_bin_edges histogramdd hstack i0
        identity indices invert iscomplex isfinite isinf isnan isneginf isposinf ix_ lexsort
        linspace log log10 log1p log2 logical_not logspace matrix_transpose median meshgrid modf
        nan_to_num nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmedian nanmin nanprod
        nanstd nansum nanvar negative nonzero ones_like packbits pad partition poly polyder polyint
        positive ptp rad2deg radians ravel real_if_close reciprocal resize rint roll roots rot90
        sign signbit sin sinc sinh sort sort_complex spacing sqrt square stack tan tanh tile trace
        trapezoid tri tril tril_indices triu triu_indices trunc unique unique_all unique_counts
        unique_inverse unique_values unravel_index unwrap vander vstack zeros_like""",
    )
    | within(
        "numpy.fft",
        """fft fft2 fftn fftshift hfft ifft ifft2 ifftn ifftshift ihfft irfft irfft2 irfftn rfft
        rfft2 rfftn""",
    )
    | within(
        "numpy.linalg",
        """cholesky cond det diagonal eig eigh eigvals eigvalsh inv matrix_norm matrix_power
        matrix_rank matrix_transpose multi_dot norm pinv qr slogdet svd svdvals trace
        vector_norm""",
    )
    | within("numpy", "complex64 complex128 float16 float32 float64 int8 int32 int64 uint8 uint32")
    | within("scipy.fft", "dct fft fft2 ifft rfft")
    | within("scipy.integrate", "simpson trapezoid")
    | within(
        "scipy.linalg",
        """block_diag cho_factor cholesky circulant det eig eigh eigvals eigvalsh expm inv logm lu
        lu_factor norm null_space orth pinv polar qr schur sqrtm svd svdvals toeplitz""",
    )
    | within("scipy.ndimage", "gaussian_filter")
    | within("scipy.optimize", "linear_sum_assignment")
    | within("scipy.spatial.distance", "pdist")
    | within(
        "scipy.special",
        """digamma entr erf erfc erfinv expit factorial gamma gammaln i0 i0e i1 i1e j0 j1 log_ndtr
        log_softmax logit logsumexp ndtr ndtri psi softmax zeta""",
    )
    | within("scipy.stats", "entropy rankdata")
    | within("scipy.stats.norm", "cdf logcdf logpdf pdf ppf sf")
    | within("scipy.stats.beta scipy.stats.gamma scipy.stats.t", "logpdf pdf")
)
"""Raise for a tracer as the first argument."""

READING_METHODS = words("dot searchsorted take")
"""Methods of a NumPy array that raise for a tracer as the first argument."""

_DELEGATING = within(
    "numpy",
    """all amax amin any argmax argmin argsort around array_split clip cumprod cumsum dsplit flip
    hsplit imag isreal max mean min moveaxis permute_dims prod real repeat reshape round
    searchsorted squeeze std sum swapaxes take transpose var vsplit""",
)
"""Call a tracer's own method, so they raise only if they have to convert a list."""

LEFT_TO_THE_TRACER = _DELEGATING - within(
    "numpy", "array_split clip dsplit hsplit isreal split take vsplit"
)
"""Of those, the ones that give one tracer for a tracer as the first argument."""

_NOT_FOR_SEQUENCES = within(
    "numpy",
    "bartlett blackman eye full hamming hanning identity kaiser tri tril_indices triu_indices",
) | within("scipy.linalg", "cho_solve lstsq")

HOST_READERS_OF_SEQUENCES = _DELEGATING | {
    name for name in HOST_READERS - _NOT_FOR_SEQUENCES if not name.startswith("math.")
}
"""Raise for a list or tuple that holds a tracer, as the first argument."""

_JAX_FUNCTIONS = (
    ARRAY_FUNCTIONS | ARRAY_SEQUENCE_FUNCTIONS | CONVERSION_FUNCTIONS | PRESERVING_FUNCTIONS
)
# Their twins need concrete values too, or follow another convention.
_WITHOUT_EQUIVALENT = within(
    "numpy",
    """arange argwhere bartlett bincount blackman compress diag_indices empty_like extract eye
    flatnonzero full hamming hanning identity kaiser nonzero roots setdiff1d tri tril_indices
    triu_indices union1d unique unique_all unique_counts unique_inverse unique_values polydiv
    linalg.eig linalg.eigh linalg.lstsq""",
) | within("scipy", "linalg.schur special.zeta")

JAX_EQUIVALENTS = {
    **{
        name: f"jax.{name}"
        for name in HOST_READERS - _WITHOUT_EQUIVALENT
        if f"jax.{name}" in _JAX_FUNCTIONS
    },
    **{
        f"math.{name}": f"jax.numpy.{name}"
        for name in words(
            """acos acosh asin asinh atan atan2 atanh copysign cos cosh degrees exp expm1 fabs fmod
            isfinite isinf isnan log10 log1p log2 pow radians sin sinh sqrt tan tanh log"""
        )
    },
    "math.erf": "jax.scipy.special.erf",
    "math.erfc": "jax.scipy.special.erfc",
    "math.gamma": "jax.scipy.special.gamma",
    "math.lgamma": "jax.scipy.special.gammaln",
    "numpy.asanyarray": "jax.numpy.asarray",
}
"""The JAX function that gives the same result for the same required arguments.

Optional ones may differ: `math.log` takes a base, and NumPy's functions take `out`."""

NUMPY_ARRAYS_WITH_AXES = within(
    "numpy",
    """append argsort argwhere column_stack concatenate cumsum diag eye flatnonzero hstack identity
    outer ravel repeat sort stack tri tril triu vstack""",
)
"""Return a NumPy array with at least one dimension."""

ALLOCATORS = within("numpy", "empty ones zeros")
"""Take a shape, and then a dtype."""

NUMPY_ARRAY_FUNCTIONS = (NUMPY_ARRAYS_WITH_AXES | ALLOCATORS) | within(
    "numpy",
    """arange array asarray ascontiguousarray empty_like full full_like geomspace linspace logspace
    ones_like pad roll tile zeros_like""",
)
"""Return a NumPy array, never a scalar."""
OBJECT_DTYPES = words("builtins.object numpy.object_")
OBJECT_CODES = words("O object")
"""With one of those, or of these strings, as its dtype, such an array holds tracers as they are."""

CLOCKS = (
    within(
        "time",
        """monotonic monotonic_ns perf_counter perf_counter_ns process_time process_time_ns
        thread_time time time_ns""",
    )
    | within("datetime.datetime", "now today utcnow")
    | {"timeit.default_timer"}
)

_NUMPY_DRAWS = """beta binomial bytes chisquare choice dirichlet exponential gamma geometric gumbel
    laplace logistic lognormal multinomial multivariate_normal normal pareto permutation poisson
    random rayleigh shuffle standard_cauchy standard_exponential standard_gamma standard_normal
    standard_t triangular uniform vonmises weibull"""
_LEGACY_NUMPY_DRAWS = "rand randint randn random_sample"
_PYTHON_DRAWS = """betavariate choice choices expovariate gammavariate gauss getrandbits
    lognormvariate normalvariate randbytes randint random randrange sample shuffle triangular
    uniform"""
_SCIPY_DISTRIBUTIONS = """bernoulli beta binom cauchy expon gamma laplace lognorm
    multivariate_normal norm poisson t truncnorm uniform"""
SEEDABLE_DRAWS = frozenset(f"scipy.stats.{name}.rvs" for name in words(_SCIPY_DISTRIBUTIONS))
SEED_PARAMETER = 3, "random_state"
"""The seed of those: its earliest position, and its name. With one, a draw repeats itself."""

HOST_RANDOM = (
    within("numpy.random", f"{_NUMPY_DRAWS} {_LEGACY_NUMPY_DRAWS} ranf sample")
    | within("random", _PYTHON_DRAWS)
    | SEEDABLE_DRAWS
    | within("secrets", "choice randbelow randbits token_bytes token_hex token_urlsafe")
    | {"os.urandom", "uuid.uuid1", "uuid.uuid4"}
)
"""Draw from state that the whole process shares."""

SEEDING_METHOD = "seed"
HOST_SEEDS = within("numpy.random random", SEEDING_METHOD)

HOST_GENERATORS = within("numpy.random", "RandomState default_rng") | {"random.Random"}

GIVE_HOST_DATA = (
    (HOST_READERS | NUMPY_ARRAY_FUNCTIONS)
    - within("numpy", "choose compress cumsum nonzero repeat")
    | HOST_RANDOM
    | HOST_GENERATORS
    | words("jax.device_get numpy.load")
)
"""Whatever they are given, there is no JAX array in their result."""

GENERATOR_DRAWS = words(f"{_NUMPY_DRAWS} {_LEGACY_NUMPY_DRAWS} {_PYTHON_DRAWS} integers permuted")
"""The methods that draw from one of the HOST_GENERATORS."""

CURVES = within("math numpy", "cos exp log sin sqrt tanh")
"""For a number that keeps changing, they give one that does too, as in a schedule."""

CLIPS = words("numpy.clip")
"""Keep their first argument between the next two."""

INTEGER_DRAWS = words("integers randint randrange")
SCALAR_DRAWS = {
    **dict.fromkeys(words("rand randn random random_sample standard_normal uuid1 uuid4"), 0),
    **dict.fromkeys(words("exponential"), 1),
    **dict.fromkeys(INTEGER_DRAWS | words("beta gauss lognormal normal uniform"), 2),
}
"""Given at most so many numbers, they draw one value. It hardly ever repeats, unless an integer."""
