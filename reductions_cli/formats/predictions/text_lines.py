"""Plain `predict` prints a line for each example, with its prediction and any tag."""

from reductions_cli.decisions.base import Predictions
from reductions_cli.decisions.exploration import propensities_taken
from reductions_cli.formats.predictions.codecs import AnswerCodec
from reductions_cli.formats.predictions.tags import plain_tags, with_tags


def text_lines(codec: AnswerCodec, part: Predictions) -> bytes:
    """Return the lines of some predictions."""
    lines, tags = codec.lines(part)
    if part.propensities is not None and part.policy is None:
        lines = [b"%s:%.7g" % pair for pair in zip(lines, propensities_taken(part), strict=True)]
    return with_tags(lines, plain_tags(tags) if codec.stack.spec.from_table else tags)
