"""This module reads a schema from its file or from a model, and checks it."""

from collections.abc import Mapping
from functools import cache
from types import UnionType
from typing import Annotated, Any, TypedDict, get_args, get_type_hints

from reductions_cli.errors import listing
from reductions_cli.features.rare_codes import PATTERN
from reductions_cli.features.schema import CSV_TYPES, MOST_TOKENS, POOLINGS, TYPES, Schema
from reductions_cli.formats.code_pages import LEAST_CONFIDENCE
from reductions_cli.formats.schema_keys import KEYS, VERSION, schema_from_state
from reductions_cli.formats.table_options import ONE_COLUMN_ROLES
from reductions_cli.limits import LARGEST


def stored_schema(state: Mapping[str, Any]) -> Schema:
    """Return the schema that a model or a stream carries. Raises ValueError."""
    import msgspec

    try:
        schema = schema_from_state(msgspec.convert(state, _file_type()))
    except msgspec.ValidationError as error:
        raise ValueError(f"its schema is wrong: {error}") from error
    for check in (_amounts_fault, _vectors_fault, _embed_fault, _centres_fault):
        if fault := check(schema):
            raise ValueError(f"its schema is wrong: {fault}")
    return schema


def load_schema(path: str) -> Schema:
    """Return the schema in a file. A fault's message names its line."""
    from reductions_cli.text.typed_yaml import read_yaml

    keys, root = read_yaml(path, _file_type(), VERSION, aliases=True, resolve=True)
    schema = schema_from_state(keys)
    for kind in ONE_COLUMN_ROLES:
        if len(names := schema.named(kind)) > 1:
            raise root["columns"].error(f"{listing(names)} are each the {kind}. Keep one.")
    if fault := _amounts_fault(schema):
        raise root["known-beforehand"].error(f"{fault}. Take it off this list.")
    if fault := _vectors_fault(schema):
        raise root["columns"].error(f"{fault}. Give it under `vector-lengths`.")
    if fault := _embed_fault(schema):
        raise root["embed"].error(f"{fault}. Take this key out, or save the schema again.")
    if fault := _centres_fault(schema):
        raise root["centres"].error(f"{fault}. Take it out, or save the schema again.")
    return schema


def _amounts_fault(schema: Schema) -> str | None:
    amounts = schema.named("action-cost")
    if schema.named("label"):
        amounts += schema.named("amount")
    strays = [name for name in schema.columns.known_beforehand if name not in amounts]
    return f"{strays[0]} is neither a label's amount nor the action cost" if strays else None


def _vectors_fault(schema: Schema) -> str | None:
    strays = [name for name in schema.named("vector") if name not in schema.columns.vector_lengths]
    return f"the vector {strays[0]} has no length" if strays else None


def _centres_fault(schema: Schema) -> str | None:
    for name, centre in schema.profile.centres.items():
        length = schema.columns.vector_lengths.get(name, 1)
        if name not in schema.profile.spreads or len(centre) != length:
            return f"the centre of {name} has no spread, or the wrong length"
    return None


def _embed_fault(schema: Schema) -> str | None:
    strays = [name for name in schema.columns.embed if schema.columns.types.get(name) != "words"]
    if strays:
        return f"{strays[0]} is embedded, and is not a column of words"
    has_encoder = schema.columns.featurize and schema.encoder.name and schema.encoder.checksum
    return "`embed` lacks its encoder" if schema.columns.embed and not has_encoder else None


def _stored_type(part: str, field: str) -> Any:
    """Return the type of a schema's field, which in a file is never null."""
    annotation = get_type_hints(type(getattr(Schema(), part)))[field]
    return get_args(annotation)[0] if isinstance(annotation, UnionType) else annotation


@cache
def _file_type() -> Any:
    """Return the keys of a schema file. It is built on demand, so `convert` needs no msgspec."""
    from msgspec import Meta

    from reductions_cli.text.typed_yaml import one_of

    Number = Annotated[float, Meta(ge=-LARGEST, le=LARGEST, description="a number")]
    Positive = Annotated[float, Meta(gt=0, description="a positive number")]
    Day = Annotated[int, Meta(ge=-720_000, le=2_940_000, description="days since 1970")]
    one_pair = Meta(min_length=1, max_length=1, description="a list of TYPE: NAME pairs")
    # The fields' own types, and then those that are narrower.
    keys = {name: _stored_type(key.part, key.field) for name, key in KEYS.items()} | {
        "columns": dict[str, Annotated[str, one_of(*TYPES)]],
        "decimal": Annotated[str, Meta(pattern=r"\A[.,]\Z", description='"." or ","')],
        "classes": list[Annotated[str, Meta(min_length=1)]],
        "cost-matrix": dict[str, dict[str, Number]],
        "action-cost": Number,
        "arm-costs": dict[str, Number],
        "propensity": Annotated[float, Meta(gt=0, le=1, description="above 0, and at most 1")],
        "libsvm-classes": dict[str, Annotated[int, Meta(description="a whole number")]],
        "csv-columns": list[Annotated[dict[Annotated[str, one_of(*CSV_TYPES)], str], one_pair]],
        "label-form": Annotated[str, one_of("class", "amount", "list")],
        "fills": dict[str, Number],
        "date-orders": dict[str, Annotated[str, one_of("dmy", "mdy")]],
        "raw": Annotated[str, one_of("text", "frame")],
        "raw-types": dict[str, Annotated[str, Meta(pattern=r"\A[\w \[\]/+:-]{1,60}\Z")]],
        "label-type": Annotated[str, one_of("float", "string")],
        "rare-codes": dict[
            str, dict[str, Annotated[str, Meta(pattern=PATTERN, description="like ##### or ##.#")]]
        ],
        "ranges": dict[str, Annotated[list[Number], Meta(min_length=4, max_length=4)]],
        "seasons": dict[str, Annotated[list[Day], Meta(min_length=2, max_length=2)]],
        "quantiles": dict[str, list[Number]],
        "shares": dict[str, dict[str, Annotated[float, Meta(ge=0, le=1, description="a share")]]],
        "centres": dict[str, list[Number]],
        "spreads": dict[str, Positive],
        "radii": dict[str, Positive],
        "zones": dict[str, list[Annotated[int, Meta(ge=-6039, le=6039, description="minutes")]]],
        "vector-lengths": dict[str, Annotated[int, Meta(ge=1, le=1 << 24, description="a length")]],
        "encoder-checksum": Annotated[
            str, Meta(pattern=r"\A[0-9a-f]{64}\Z", description="SHA-256")
        ],
        "encoder-revision": Annotated[
            str, Meta(pattern=r"\A[0-9a-f]{40}\Z", description="a commit's hash")
        ],
        "encoder-pooling": Annotated[list[Annotated[str, one_of(*POOLINGS)]], Meta(min_length=1)],
        "encoder-tokens": Annotated[int, Meta(ge=1, le=MOST_TOKENS, description="a length")],
        "code-page": Annotated[str, one_of(*LEAST_CONFIDENCE)],
        "rows": Annotated[int, Meta(ge=0, description="a whole number")],
        "rates": dict[str, dict[str, Annotated[float, Meta(ge=0, le=LARGEST)]]],
    }
    return TypedDict("SchemaFile", keys, total=False)  # type: ignore[operator]
