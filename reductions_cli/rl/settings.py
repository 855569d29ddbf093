"""Opening an environment and an expert from the words that name them."""

import importlib.util
import os
import shutil
import signal
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from reductions_cli.errors import ReductionsError, UsageError, printable
from reductions_cli.rl.conversation import command_of
from reductions_cli.rl.environment import Facts, Fleet, WorldError
from reductions_cli.rl.episodes import Actor, Player
from reductions_cli.rl.experts import Person, ProgramExpert
from reductions_cli.rl.program_environment import ProgramFleet
from reductions_cli.rl.references import Planner, Solved, TooManyStates
from reductions_cli.rl.tabular import Solution, Tabular, TabularWorld
from reductions_cli.rl.tabular_file import read_tabular
from reductions_cli.rl.vector_environment import LocalFleet, in_processes
from reductions_cli.system.files import stamps


@dataclass(frozen=True)
class World:
    name: str
    fleet: Fleet
    table: Tabular | None  # if its transitions are known
    jobs: int
    timeout: float
    cleanup: ExitStack


class _Hung(BaseException):
    pass


@contextmanager
def _first_trial(name: str, timeout: float) -> Iterator[None]:
    """Guards the little play that happens in this process, before any worker starts."""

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
        raise WorldError(printable(f"on first trying `{asked}`, {name} {what}.")) from error
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def open_world(name: str, jobs: int, timeout: float, cleanup: ExitStack) -> World:
    table: Tabular | None
    if name.startswith("gym:"):
        if importlib.util.find_spec("gymnasium") is None:
            raise WorldError("this environment needs Gymnasium. Install it: pip install gymnasium")
        from reductions_cli.rl.gym_environment import Gym

        with _first_trial(name, timeout):
            gym = Gym(name.removeprefix("gym:"))
            local, table = LocalFleet(gym.copy, gym.facts), gym.table()
    elif name.endswith((".yaml", ".yml")) and (os.path.exists(name) or " " not in name):
        table = known = read_tabular(name)
        local = LocalFleet(lambda: TabularWorld(known), Facts(known.actions, restores=True))
    else:
        fleet = ProgramFleet(command_of(name), jobs, timeout, cleanup)
        return World(name, fleet, None, jobs, timeout, cleanup)
    shared = cleanup.enter_context(in_processes(local, jobs, timeout))
    return World(name, shared, table, jobs, timeout, cleanup)


def open_expert(name: str, world: World, player: Player, seed: int, answers: Path) -> Actor | None:
    """None where tries are to be finished by the policy itself."""
    if name == "rollouts":
        return None
    if name == "exact":
        if world.table is None:
            raise UsageError(
                "--expert exact needs known transitions: a YAML file, or a Gymnasium toy-text "
                "environment. Leave --expert out, or give a program."
            )
        return Solved(Solution(world.table.moves, len(player.actions), player.horizon))
    if name == "person":
        return Person(player.actions, player.horizon, answers)
    if name not in ("none", "planner"):
        command = command_of(name)
        return ProgramExpert(
            command, player.actions, player.horizon, world.jobs, world.timeout, world.cleanup
        )
    if not world.fleet.facts.restores:
        raise UsageError(
            "this world cannot be restored, so it needs an --expert: with neither an expert nor a "
            "generative model there is no reduction. --expert rollouts tries, with no guarantee."
        )
    try:
        return Planner(player, seed)
    except TooManyStates:
        if name == "planner":
            raise
        return None


def fingerprint(name: str) -> str:
    """Changes with the name, and with any file that it mentions."""
    paths = [shutil.which(word) or word for word in command_of(name)]
    return repr((name, stamps(paths)))
