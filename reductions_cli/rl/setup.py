"""Open the environment and the expert that --env and --expert name."""

import importlib.util
import os
import shutil
import signal
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from reductions_cli.errors import ReductionsError, UsageError, printable
from reductions_cli.learners.catalog import learner_of_model
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.model.trained import TrainedModel
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.rl.environment import EnvError, EnvSpec, VectorEnv
from reductions_cli.rl.episodes import Actor, EpisodeRunner
from reductions_cli.rl.experts import HumanExpert, ProgramExpert
from reductions_cli.rl.json_lines import JsonLinesProcess, command_of
from reductions_cli.rl.planner import Planner, SolvedExpert, TooManyStates
from reductions_cli.rl.policy import Policy, PolicyActor
from reductions_cli.rl.program_environment import ProgramVectorEnv
from reductions_cli.rl.tabular import Solution, TabularEnvironment, TabularMdp
from reductions_cli.rl.tabular_file import read_tabular
from reductions_cli.rl.vector_environment import AsyncVectorEnv, SyncVectorEnv
from reductions_cli.system.files import stamps
from reductions_cli.system.scripts import scripts_of, settings_of


class _Hung(BaseException):
    pass


@contextmanager
def _first_trial(name: str, timeout: float) -> Iterator[None]:
    """Report a failure or timeout of the environment's code in this process, before any fork."""

    def ring(*_: object) -> None:
        raise _Hung

    before = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, timeout)
    try:
        yield
    except ReductionsError:
        raise
    except (Exception, _Hung) as error:  # another project's code can raise anything
        hung = f"was still running at the --env-timeout of {timeout:g} seconds"
        what = hung if isinstance(error, _Hung) else f"failed with {error!r}"
        calls = [frame.name for frame in traceback.extract_tb(error.__traceback__)]
        asked = next((call for call in calls if call in ("reset", "step")), "make")
        raise EnvError(printable(f"on first trying `{asked}`, {name} {what}.")) from error
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def open_environment(
    name: str, jobs: int, timeout: float, cleanup: ExitStack
) -> tuple[VectorEnv, TabularMdp | None]:
    """Start copies of an environment. Returns them, and its transitions if they are known."""
    table: TabularMdp | None
    if name.startswith("gym:"):
        if importlib.util.find_spec("gymnasium") is None:
            raise EnvError("this environment needs Gymnasium. Install it: pip install gymnasium")
        from reductions_cli.rl.gym_environment import Gym

        with _first_trial(name, timeout):
            gym = Gym(name.removeprefix("gym:"))
            local = SyncVectorEnv(gym.copy, gym.spec)
            table = gym.table()
    elif name.endswith((".yaml", ".yml")) and (os.path.exists(name) or " " not in name):
        table = read_tabular(name)
        spec = EnvSpec(table.actions, restores=True)
        local = SyncVectorEnv(partial(TabularEnvironment, table), spec)
    else:
        return ProgramVectorEnv(command_of(name), jobs, timeout, cleanup), None
    return AsyncVectorEnv(local, jobs, timeout, cleanup), table


@dataclass
class Simulation:
    """This is the environment, expert and seed that every `rl` command works with."""

    env: str
    env_timeout: float
    expert_name: str
    answers: Path  # a person's, as the expert
    seed: int
    jobs: int
    retry: RetryPolicy
    cleanup: ExitStack

    def __post_init__(self) -> None:
        self.envs, self.table = open_environment(
            self.env, self.jobs, self.env_timeout, self.cleanup
        )
        self.actions = self.envs.spec.actions
        self.restores = self.envs.spec.restores

    def runner(self, horizon: int, window: int) -> EpisodeRunner:
        """Return a runner of episodes of this length."""
        return EpisodeRunner(self.envs, horizon, window)

    def expert(self, runner: EpisodeRunner, default: str = "none") -> Actor | None:
        """Return the reference policy.

        None means that the learnt policy finishes its own rollouts.
        """
        name = default if self.expert_name == "none" else self.expert_name
        if name == "rollouts":
            return None
        if name == "exact":
            if self.table is None:
                raise UsageError(
                    "--expert exact needs known transitions: a YAML file, or a Gymnasium toy-text "
                    "environment. Leave --expert out, or give a program."
                )
            return SolvedExpert(Solution(self.table.moves, len(self.actions), runner.horizon))
        if name == "person":
            return HumanExpert(self.actions, runner.horizon, self.answers)
        if name not in ("none", "planner"):
            start = partial(
                JsonLinesProcess, "expert", command_of(name), self.env_timeout, self.cleanup
            )
            return ProgramExpert([start() for _ in range(self.jobs)], self.actions, runner.horizon)
        if not self.restores:
            raise UsageError(
                "this environment cannot be restored, so it needs an --expert: with neither an "
                "expert nor a generative model there is no reduction. --expert rollouts tries, "
                "with no guarantee."
            )
        try:
            return Planner(runner, self.seed)
        except TooManyStates:
            if name == "planner":
                raise
            return None

    def default_episodes(self, expert: Actor | None) -> int:
        """Return how many episodes to play if the user has not said."""
        if expert and expert.one_at_a_time:
            return 3
        return 1000 if self.restores else 4000

    def actor(self, policy: Policy, learner_name: str | None) -> PolicyActor:
        """Return a policy that was read from disk, with the learners that its models name."""

        def predictor(model: TrainedModel) -> Predictor:
            learner = learner_of_model(model.learner, learner_name)
            return Predictor(model, learner, self.jobs, self.retry)

        return PolicyActor(policy, self.actions, predictor)

    def fingerprint(self) -> str:
        """Return a key that changes with the environment, the expert and the files they name."""
        words = [*command_of(self.env), *command_of(self.expert_name)]
        files = [shutil.which(word) or word for word in words]
        files += map(str, [*scripts_of(words), *settings_of(words)])
        return repr((self.env, self.expert_name, stamps(files)))
