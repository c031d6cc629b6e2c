"""Simulators whose methods their users jit. Each read of a method gives a new callable."""

from jaxlint.knowledge.names import within, words

BRAX_CLASSES = within("brax.envs brax.envs.base", "Env PipelineEnv Wrapper") | within(
    "brax.envs.wrappers.training", "AutoResetWrapper EpisodeWrapper EvalWrapper"
)
GYMNAX_CLASSES = words("gymnax.environments.environment.Environment")
ENVIRONMENT_CLASSES = BRAX_CLASSES | GYMNAX_CLASSES
ENVIRONMENT_MAKERS = within("brax.envs", "create get_environment") | words(
    "brax.envs.training.wrap brax.envs.wrappers.training.wrap gymnax.make"
)
"""They return an environment, alone or at the head of a tuple."""
ENVIRONMENT_METHODS = words("reset step")
