"""Every reason for which a rule keeps quiet about what it has seen, or is less than sure of it."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum

from jaxlint.catalog import Certainty


class Reason(Enum):
    """The words for it, and the most certainty that it leaves. None: there is no finding."""

    EXPECTS_ERROR = "the code around it expects an error", None
    CHECKS_FOR_TRACERS = "the code has checked for tracers first", None
    JIT_OFF = "jit is switched off here", None
    COMPILE_TIME = "it is evaluated at compile time", None
    IN_A_TEST = "it lies in a test, which may well mean it", None
    SHAPES_ONLY = "the trace only asks for shapes, or for a program", None
    MEMOISED = "it runs only to fill a cache, or on one pass", None
    UNDER_A_TRACE = "it runs only while a program is traced, so once for each compile", None
    RUNS_ONCE = "every caller runs it once", None
    TRACED_EACH_TIME = "each call of its maker traces it anew, and runs it just once", None
    SWEEP = "each pass of the loop needs a program of its own", None
    KEPT = "the jit is stored or returned, so it may be used again", None
    JIT_IS_NEW_TOO = "the jit is made anew as often, so a lasting argument would not help", None
    OTHER_FILES = "the function that is to blame is reported in its own file", None
    COMPILED_ALREADY = "an earlier call has the same new function, and is reported", None
    NO_OTHER_CALLERS = "every call of this jit is in sight, and none does so", None
    WRITES_A_REF = "a caller gives it a `Ref`, which this changes in place", None
    CAPTURES = "the default only holds on to what a loop's variable is on this pass", None
    READS_NO_DATA = "only its shapes and structure are read, and none of its data", None
    MAY_BE_ON_THE_HOST = "what the helper is given may hold no JAX array", "suspect"
    NO_TAKER = "no result is seen to have its shape, so JAX may leave the buffer alive", "suspect"
    ON_THE_HOST = "it is NumPy's data, and only JAX's copy of that is donated", None
    UNDONE = "the same trace undoes the change", None
    SCRATCH = "only the traced code reads it, and fills it first each time", None
    STORES_NO_TRACER = "what it stores is no tracer, and does not build on the old value", None
    STATE_RETURNED = "the function may return the changed state", None
    MAY_REHASH = "the object may hash by value, so a change may give a new cache key", None
    COMPILES_AFRESH = "the code that changes it also clears the cache, or jits anew", None
    CHANGED_BY_THE_TRACE = "the trace itself changes it, which JIT503 reports", None
    NAME_REUSED = "the name of a function is reused for data, and the jit needs the function", None
    SET_ONCE = "it is set only while the object is set up, or always alike", None
    COMPARES_AS_A_NUMBER = "an array with no dimensions compares as a number does", None
    EXCLUSIVE = "the two uses lie in branches, of which only one may run", None
    PAIRED = "one key keeps two reorderings paired", None
    SEPARATE_STREAMS = "the library folds a name into the key, so the draws differ", None
    COMPARED = "one function gets the key twice, as when results are compared", None
    OTHER_PARTS = "the key is split twice, but another part is taken each time", None
    DISCARDED = "the numbers are thrown away, as in a benchmark", None
    REPLAYED = "a derivative rule draws again what its function drew", None
    SELECTED = "the two draws are arms of one selection", None
    NOT_FED_BACK = "no result feeds the next pass, as with fixed noise for evaluation", None
    SEEN_FROM_THE_LOOP = "the loop that calls it is in sight, and is judged with its object", None
    TIMED_AGAIN = "the same start is timed again after a wait", None
    LAPS = "each time runs from one pass to the next, and so takes in the wait", None
    ONLY_A_DEADLINE = "the time only decides a branch, as when a checkpoint is due", None
    WAIT_IS_TIMED = "the wait is timed next, and apart", None
    SETS_THE_PACE = "the time only sets how long to sleep", None
    NOT_ASYNCHRONOUS = "the file makes each call wait for its work", None
    WARM_UP = "it times the first call, and so the compile", None

    UNTAKEN_BRANCH = "it lies in a branch that no caller is seen to take", "suspect"
    MAY_BE_CACHED = (
        "the new function is put into a table, which may give back an old one",
        "suspect",
    )
    MAY_BE_THE_SAME = "the function is out of sight, and may be the same each time", "suspect"
    FILLED_BEFORE = "the cache is also filled outside a trace, which may come first", "suspect"
    OPTIONAL_SPLIT = "one of the uses only splits it, by way of a helper and a condition", "suspect"
    ADVANCED = "the key is drawn from, and then split to advance it, as a habit", "suspect"
    OTHER_BITS = "one use splits it first, so the numbers are unrelated in practice", "suspect"
    FOLDED_LATER = "each pass splits it alike, but then folds a number into a part", "suspect"
    NO_DRAWS_MEET = "set-up code splits it twice, but no part is seen to be drawn twice", "suspect"
    ALIKE_FOR_ALL = "it draws a number or two, which every leaf may be meant to share", "suspect"
    MAY_BE_FOLDED = "code out of sight gets the key, and may fold a counter into it", "suspect"
    MAY_BE_UNUSED = "code out of sight gets the key, and may draw nothing from it", "suspect"
    SOME_LEAVES = "a condition picks the leaves that use the key, and may pick just one", "suspect"
    SOME_PASSES = "a `cond` picks the passes that use the key, and may pick just one", "suspect"
    SHARED_HELPER = "two functions draw in one helper, as variants that are compared do", "suspect"
    START_ALIKE = "two models are built from one key, as when they are to start alike", "suspect"
    SEEDS_TWO_STAGES = "a script splits the key that it also gives to a helper", "suspect"
    OTHER_CELL = "the uses lie in two cells of a notebook, as separate trials do", "suspect"
    FIXED_SEED = (
        "each pass seeds the key itself, and carries nothing on, as evaluation does",
        "suspect",
    )
    MAY_BE_A_PLACEHOLDER = "a jit seeds and splits it, but nothing is seen to be drawn", "suspect"
    SEEDED_BY_A_HELPER = (
        "a helper has a seed of its own, and may mean its draw to be fixed",
        "suspect",
    )
    ONLY_A_TEMPLATE = "nothing but the shapes of one call's result are read", "suspect"
    MAY_BE_GREEDY = "a flag, a zero or the caller may throw the draw away", "suspect"
    MAY_BE_FIXED_NOISE = "the object's key never changes, which may be meant", "suspect"
    MAY_HAVE_CHANGED = "the key is an attribute, which may be another one by now", "suspect"
    OTHER_ITEMS = "only some items are read, and only some are assigned", "suspect"
    SAME_STRUCTURE = "it is a tree's structure, which a new split may leave as it was", "suspect"
    NEW_SHAPES = "it changes along with an argument's shape, which is traced anew", "suspect"
    NEW_STATICS = "it changes along with a static argument, which is traced anew", "suspect"
    LOOSE_ANNOTATION = "it is called, so its annotation may be all that is wrong", "suspect"
    MAY_BE_DATA = "the name of a function gets an unknown value, which may be data", "suspect"
    OVERRIDDEN = "a subclass overrides the method in which it lies", "suspect"
    JITTED_ELSEWHERE = "other code may put a jit in the place of a method on the way", "suspect"
    MAY_BE_TRACED = "nothing shows that it runs outside a trace", "suspect"
    MAY_BE_JITTED = "an unknown decorator lies on the way, and may be a jit", "suspect"
    MAY_BE_A_SELECT = "under `vmap`, a mapped condition makes it a plain selection", "suspect"
    UNKNOWN_CALLERS = "the code that calls it is out of sight", "suspect"
    NAMED_FOR_ONE_RUN = "nothing calls it, and its name says that it runs once", "suspect"
    WRITTEN_FOR_A_TRACE = "it is part of a model, or the project also traces it", "suspect"
    FAR_FROM_THE_LOOP = "many calls lie between it and what may repeat it", "suspect"
    ANOTHER_MODEL = "each call builds its model from the item of its caller's loop", "suspect"
    ONE_RUN = "one compile serves a whole run, and no caller is seen to repeat that", "suspect"
    FEW_TRIALS = "a test runs it just a few times", "suspect"
    BOUND_BY_A_PARTIAL = "a `partial` sets the options of this jit, and leaves this one", "suspect"
    MAY_BE_A_REF = "the project makes Variables that change in place, as a `Ref` does", "suspect"
    MAY_BE_IN_PLACE = "it may be a `Ref`, or another object with an `at`", "suspect"
    MAY_COUNT_TRACES = "a general wrapper keeps a tally, as one does to count traces", "suspect"
    SHOWS_NO_VALUE = "it shows no traced value, so once may be enough", "suspect"
    MAY_TIME_THE_TRACE = (
        "the time is neither returned nor printed, so it may time tracing",
        "suspect",
    )
    INITIAL_VALUE = "it gives a parameter its first value, which a step does not use", "suspect"
    UNKNOWN_AXES = "the axes are not known, so this part may not be mapped", "suspect"
    UNKNOWN_SHAPE = "the array may have no dimensions", "suspect"
    MAY_BE_THE_LAST = "one pass keeps the array, and no other may come after it", "suspect"
    MAY_SETTLE = "a limit or the data may leave it only a few values", "suspect"
    PICKS_A_PART = "the number picks a part, each of which needs its own program", "suspect"
    MAY_CALL_BACK = "the barrier may wait for one of the project's calls to the host", "suspect"
    CALLS_BACK = "the program calls back to the host, and the CPU backend waits for that", "suspect"
    QUEUE_FILLS = "so many calls fill the CPU's queue, and then each waits its turn", "suspect"
    ONE_STEP_OF_MANY = "the operation is only the last step of what is timed", "suspect"
    MOSTLY_WAITED = "the loop waits as it goes, so little of its work is left", "suspect"

    UP_TO_CALLERS = "it costs only once a caller does the ordinary thing", "latent"
    UP_TO_THE_DATA = "it costs only if the data gives many different values", "latent"

    def __init__(self, text: str, leaves: Certainty | None) -> None:
        self.text, self.leaves = text, leaves


Reasons = Iterator[Reason]
