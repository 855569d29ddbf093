"""Before any row is read, a schema holds what the options and an earlier schema say."""

from dataclasses import replace

from reductions_cli.errors import UsageError
from reductions_cli.features.embedding.embedder import choose_encoder, with_encoder_at
from reductions_cli.features.schema import Schema
from reductions_cli.formats.schema_file import load_schema
from reductions_cli.formats.table_options import TableOptions
from reductions_cli.tables.cost_matrix import read_cost_matrix

_FEATURIZED_ROLES = {"category", "words", "embed", "date", "group", "time"}


def starting_schema(options: TableOptions, featurize: bool, stored: Schema | None = None) -> Schema:
    """Return the schema of --schema, or the `stored` one, or a new one, under the options."""
    schema = load_schema(options.schema) if options.schema else stored or Schema()
    is_new = not schema.columns.types
    roles = {role for role, _ in options.roles}
    if is_new and (featurize or roles & _FEATURIZED_ROLES):
        schema = schema.with_columns(featurize=True)
    if options.raw and featurize:
        if options.schema or "embed" in roles:
            flag = "--schema" if options.schema else "--embed"
            raise UsageError(
                f"{flag} is for encoded features, and the learner takes raw ones. Leave it out."
            )
        schema = schema.with_columns(raw=options.raw)
    if options.keep_case:
        schema = schema.with_notation(keep_case=True)
    if options.header is not None:
        schema = schema.with_notation(header=options.header)
    if options.missing:
        schema = schema.with_notation(missing=[word.strip() for word in options.missing])
    if options.control is not None:
        schema = schema.with_labels(control=options.control)
    if options.cost_matrix:
        matrix = read_cost_matrix(
            options.cost_matrix, options.encoding, options.decimal, schema.notation.keep_case
        )
        schema = schema.with_labels(cost_matrix=matrix)

    if is_new and "embed" in roles:
        return replace(schema, encoder=choose_encoder(options.encoder))
    if not options.encoder:
        return schema
    if is_new and not stored:
        raise UsageError("--encoder makes the embeddings of a text. Give --embed COLUMN too.")
    return with_encoder_at(schema, options.encoder)
