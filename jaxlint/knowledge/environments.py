"""Simulators whose methods their users jit. Each read of a method gives a new callable."""

from jaxlint.knowledge.names import within, words

BRAX_CLASSES = within("brax.envs brax.envs.base", "Env PipelineEnv")
GYMNAX_CLASSES = words("gymnax.environments.environment.Environment")
# A wrapper may be the outermost one, and then may run on the host.
_WRAPPERS = within("brax.envs brax.envs.base", "Wrapper") | within(
    "brax.envs.wrappers.training", "AutoResetWrapper EpisodeWrapper EvalWrapper"
)
ENVIRONMENT_CLASSES = BRAX_CLASSES | GYMNAX_CLASSES | _WRAPPERS
ENVIRONMENT_MAKERS = within("brax.envs", "create get_environment") | words(
    "brax.envs.training.wrap brax.envs.wrappers.training.wrap gymnax.make"
)
"""They return an environment, alone or at the head of a tuple."""
ENVIRONMENT_METHODS = words("reset step")
