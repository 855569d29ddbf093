"""This module gives columns their roles from the options, and finds them in each file."""

from collections.abc import Sequence

from reductions_cli import log
from reductions_cli.errors import DataError, UsageError, listing, show
from reductions_cli.features.cells import read_number, tidy
from reductions_cli.features.names import find_columns, loose
from reductions_cli.features.schema import FEATURE_TYPES, LABEL_TYPES, Schema
from reductions_cli.formats.table_files.table import TableFile
from reductions_cli.formats.table_options import ONE_COLUMN_ROLES, Role

UNKNOWN = "unknown"  # the type of a column until its cells have been seen
_IN_A_LOG = {"treatment": "label", "outcome": "cost"}
_STORED_AS = _IN_A_LOG | {"reward": "cost"}


def with_roles(schema: Schema, roles: Sequence[Role], table: TableFile) -> Schema:
    """Return the schema with the table's columns. Any that it has must agree with the options."""
    names = list(schema.columns.types) or table.names
    if _states_experiment(roles):
        schema = schema.with_labels(experiment=True)
    schema = _with_rewards(schema, roles)
    given: dict[str, str] = {}
    embedded: set[str] = set()
    for role, words in roles:
        is_column = find_columns([tidy(words)], names) != [None]
        if with_number := _with_number(schema, role, words, is_column):
            schema = with_number
            continue
        kind = "words" if role == "embed" else role
        for part in [words] if is_column or kind in ONE_COLUMN_ROLES else words.split(","):
            chosen = ""
            if kind == "cost" and not is_column:
                chosen, _, part = part.rpartition("=")
            name = _column(tidy(part), role, names, table.name)
            if role == "embed":
                embedded.add(name)
            if kind == "time":  # its type is found as any feature's is
                schema = schema.with_columns(time=name)
            elif given.setdefault(name, kind) != kind:
                raise UsageError(
                    f"{show(name)} is given to --{given[name]} and --{role}. Pick one."
                )
            if chosen:
                cost_classes = {**schema.labels.cost_classes, name: tidy(chosen)}
                schema = schema.with_labels(cost_classes=cost_classes)

    given = {name: _STORED_AS.get(kind, kind) for name, kind in given.items()}
    if not schema.columns.types:
        embed = [name for name in names if name in embedded]
        schema = schema.with_columns(
            types=_defaults(table, given, bool(schema.columns.raw)) | given, embed=embed
        )
    _check_agrees(schema, given, embedded)
    _check_roles(schema)
    return schema


def _with_number(schema: Schema, role: str, words: str, is_column: bool) -> Schema | None:
    """Return the schema under an option that gives a number in place of a column, if it does."""
    number = None if is_column or "," in words else read_number(words, ".")
    if role == "action-cost" and number is not None:
        return schema.with_labels(action_cost=number)
    if role == "action-cost" and schema.labels.experiment:
        return schema.with_labels(arm_costs={**schema.labels.arm_costs, **_arm_cost(words)})
    if role != "propensity" or number is None or words.isdecimal():  # which is a column's number
        return None
    if not 0 < number <= 1:
        raise UsageError(f"--propensity is {words}. Give a column, or a probability.")
    return schema.with_labels(propensity=number)


def _check_agrees(schema: Schema, given: dict[str, str], embedded: set[str]) -> None:
    if strays := embedded.difference(schema.columns.embed):
        raise UsageError(
            f"--embed {show(min(strays))} disagrees with the schema, which gives it no "
            "embeddings. Leave the option out, or start again without the schema."
        )
    for name, kind in given.items():
        stored = schema.columns.types[name]
        if stored != kind and not (kind == "text" and stored in ("category", "words")):
            raise UsageError(
                f"--{kind} {show(name)} disagrees with the schema, where its type is "
                f"{stored}. Leave the option out, or edit the schema."
            )


def _with_rewards(schema: Schema, roles: Sequence[Role]) -> Schema:
    """Return the schema under --reward. One that has its columns already must agree."""
    kinds = {kind for kind, _ in roles}
    if "reward" in kinds and (others := kinds & {"cost", "amount", "outcome"}):
        raise UsageError(f"--reward is in place of --{min(others)}. Give one of them.")
    if not schema.columns.types:
        return schema.with_labels(rewards=True) if "reward" in kinds else schema
    stored, other = ("reward", "cost") if schema.labels.rewards else ("cost", "reward")
    if other in kinds and schema.is_log:
        raise UsageError(
            f"--{other} disagrees with the schema, whose log has a {stored}. Leave the option out."
        )
    return schema


def _states_experiment(roles: Sequence[Role]) -> bool:
    kinds = {kind for kind, _ in roles}
    if not (stated := kinds.intersection(_IN_A_LOG)):
        return False
    if others := kinds & {"label", "cost", "amount"}:
        raise UsageError(f"--treatment and --outcome take the place of --{min(others)}. Drop it.")
    if len(stated) == 1:
        raise UsageError("--treatment and --outcome go together. Give both.")
    return True


def _arm_cost(words: str) -> dict[str, float]:
    arm, _, number = words.rpartition("=")
    if not arm.strip() or "," in number or (cost := read_number(number, ".")) is None:
        raise UsageError(
            f"--action-cost is {show(words)}. With --treatment, give a number or ARM=NUMBER."
        )
    return {tidy(arm): cost}


def _column(word: str, kind: str, names: list[str], file: str) -> str:
    (index,) = find_columns([word], names)
    if index is None and word.isdecimal() and len(word) < 9 and 1 <= int(word) <= len(names):
        index = int(word) - 1
    if index is None:
        raise UsageError(
            f"--{kind} is {show(word)}, but the columns of {file} are "
            f"{listing((name[:40] for name in names), 20)}. Give one of them, or its number."
        )
    return names[index]


def _defaults(table: TableFile, given: dict[str, str], is_raw: bool) -> dict[str, str]:
    types = {name: table.declared.get(name, UNKNOWN) for name in table.names}
    first = table.names[0]
    last = table.names[-1]
    if is_raw:  # nothing is left out on a guess, and a frame's index is none of its columns
        types |= dict.fromkeys(table.names[: table.index_levels], "ignore")
    elif table.row_names and first not in given:
        types[first] = "ignore"
        log.info("the first column has no name, so it is ignored as row names. See --tag 1.")
    if table.declared and last not in given and not {"label", "cost", "amount"} & {*given.values()}:
        types[last] = "label"
    return types


def locate(schema: Schema, table: TableFile, labelled: bool = True) -> dict[str, int]:
    """Return where the schema's columns are in a file. Those that may be absent are left out.

    Unless `labelled`, so are those that only training and evaluation need.
    """
    unused = [] if labelled else _unused_in_prediction(schema)
    if schema.notation.header is False and not table.declared:
        return {name: at for name, at in _by_position(schema, table).items() if name not in unused}
    found = find_columns(list(schema.columns.types), table.names)
    places = {
        name: at for name, at in zip(schema.columns.types, found, strict=True) if at is not None
    }
    places = {name: at for name, at in places.items() if name not in unused}
    needed = schema.named(*FEATURE_TYPES, UNKNOWN)
    for name in schema.columns.known_beforehand:
        if name not in places:
            other = (
                ", or train with --amount-unknown" if schema.columns.types[name] == "amount" else ""
            )
            raise DataError(
                f"{table.name}: there is no column {show(name)}, which the gain from acting needs. "
                f"Add it{other}."
            )
    outcome = schema.named("label") if schema.knows_amount else schema.named("label", "amount")
    lacking = [name for name in outcome if name not in places]
    if 0 < len(lacking) < len(outcome):
        log.warn(
            f"{table.name}: there is no column {show(lacking[0])}, so the lines have no label, "
            "which suits only `predict`."
        )
        places = {name: at for name, at in places.items() if name not in outcome}
    elif any(name in places for name in outcome + schema.named("cost")):
        needed += schema.named(*LABEL_TYPES) if labelled else schema.named("cost")
        # Propensities can be estimated, and the reader of labels says how.
        needed = [name for name in needed if schema.columns.types[name] != "propensity"]
    if absent := [name for name in needed if name not in places]:
        raise DataError(
            f"{table.name}: there is no column {listing(map(show, absent))}. "
            "Add it, with empty cells where the value is not known."
        )
    for name in schema.named("tag"):
        if name not in places:
            log.warn(f"{table.name}: there is no column {show(name)}, so there are no tags.")
    used = {*found, *([0] if table.row_names else [])}
    if extra := [name for index, name in enumerate(table.names) if index not in used]:
        log.warn(f"{table.name}: ignored columns that are new: {listing(extra)}.")
    return places


def _unused_in_prediction(schema: Schema) -> list[str]:
    unused = schema.named("label", "weight", "amount", "action-cost")
    if schema.is_log:
        unused += schema.named("cost", "propensity")
    return [name for name in unused if name not in schema.columns.known_beforehand]


def _by_position(schema: Schema, table: TableFile) -> dict[str, int]:
    answers = set(schema.named(*LABEL_TYPES)).difference(schema.columns.known_beforehand)
    questions = [name for name in schema.columns.types if name not in answers]
    outcome = answers.intersection(schema.named("label", "cost", "amount", "propensity"))
    for names in (
        list(schema.columns.types),
        questions,
        [n for n in schema.columns.types if n not in outcome],
    ):
        if len(names) == len(table.names):
            return {name: index for index, name in enumerate(names)}
    raise DataError(
        f"{table.name}: there are {len(table.names)} columns and no header to tell them by. Give "
        f"all {len(schema.columns.types)}, or the {len(questions)} that are features."
    )


def _check_roles(schema: Schema) -> None:
    """Refuse options that contradict each other, or that lack one which they need."""
    labels = schema.labels
    has_label = bool(schema.named("label"))
    has_costs = bool(schema.named("cost"))
    has_amount = bool(schema.named("amount"))
    has_action_cost = labels.action_cost is not None or bool(schema.named("action-cost"))
    has_positive = labels.positive is not None
    changes_classes = bool(labels.cost_matrix) or has_positive or labels.form != "class"

    if labels.rewards and not schema.is_log:
        raise UsageError("--reward is for a log. Give the action's column to --label.")
    if has_costs and (has_amount or (has_label and not schema.is_log)):
        raise UsageError("--cost columns take the place of --label and --amount. Give one kind.")
    if (schema.named("propensity") or labels.propensity) and not schema.is_log:
        raise UsageError(
            "--propensity is for a log. Give the action's column to --label, and one to --cost "
            "or --reward."
        )
    if labels.control is not None and not labels.experiment:
        raise UsageError("--control is an arm of an experiment. Give --treatment and --outcome.")
    if labels.experiment and (changes_classes or not schema.is_log):
        raise UsageError(
            "an experiment needs one column of arms and one of outcomes, and takes no "
            "--cost-matrix, --positive or --task."
        )
    if labels.experiment and has_action_cost and labels.control is None:
        raise UsageError(
            "a number for --action-cost is for every arm but the control. Give --control."
        )
    if schema.is_log and changes_classes:
        raise UsageError(
            "--label with one --cost is a log of actions. Leave out --cost-matrix, --positive, and "
            "any --task but bandit."
        )
    if has_costs and not schema.is_log:
        _check_cost_classes(schema)
    if has_amount != has_action_cost and not labels.experiment:
        raise UsageError("--amount and --action-cost go together. Give both.")
    if (labels.cost_matrix or has_positive) and not has_label:
        raise UsageError("--cost-matrix and --positive need the true class. Give --label.")
    if labels.cost_matrix and (has_amount or has_positive):
        raise UsageError("--cost-matrix does not go with --amount or --positive. Give one.")
    if schema.named("weight") and not (has_label or has_costs or has_amount):
        raise UsageError("--weight needs --label, --cost or --amount.")


def _check_cost_classes(schema: Schema) -> None:
    classes = [loose(schema.labels.cost_classes.get(name, name)) for name in schema.named("cost")]
    fewest = 1 if schema.named("group") else 2
    if len(set(classes) - {""}) < max(fewest, len(classes)):
        raise UsageError(
            "give --cost for each of two or more different classes, or one --cost with --group."
        )
