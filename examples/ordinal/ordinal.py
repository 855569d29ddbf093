"""The ordinal reduction in Python. Run it from the top of the repository, to see its error."""

import numpy as np

import reductions_cli


class Ordinal(reductions_cli.Reduction):
    """Asks, for each class but the last, whether the label is above it (Frank and Hall 2001)."""

    name = "ordinal"
    takes = "multiclass"
    makes = "probability"

    def encode(self, y):
        return np.where(y[:, None] > np.arange(self.classes - 1), 1, -1)

    def decode(self, answers):
        return -np.diff(answers, prepend=1, append=0)


if __name__ == "__main__":
    model = reductions_cli.train(
        "sample_data/tables/jobs.train.csv.gz",
        label="class",
        classes="VF,F,M,L",
        stack=[Ordinal()],
        learner="liblinear",
    )
    print(f"error: {model.evaluate('sample_data/tables/jobs.test.csv.gz')['loss']:.4f}")
