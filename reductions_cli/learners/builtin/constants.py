"""These are the default learner's tuned constants, each with the reason for its value."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ValidationSettings:
    """These decide how many rows are held out."""

    tiny: int = 30  # rows, below which too few can be held out to tell anything
    small: int = 2_000  # rows, below which one validation set is too noisy, so three take turns
    # Effective rows, below which a few rare or heavy labels decide one validation set's loss.
    few_effective: int = 700
    large: int = 50_000  # rows, from which a tenth is enough to hold out and little enough to lose
    tempering: float = 3  # of a validation likelihood, as each part was itself chosen on that set
    perfect: float = 0.01  # of a constant's loss, which leaves another part nothing to add


@dataclass(frozen=True)
class TableSettings:
    """These decide which features the trees are given."""

    widest_dense: int = 200  # features. Wider tables are mostly zeros
    rare: float = 0.1  # share of the rows, under which a feature is a word or a small category
    # Each tree visits every feature, so only those that best fit the label are given to it.
    most_common: int = 1_000  # unless there are more rows than that
    most_rare: int = 300
    most_rare_beside_score: int = 50  # as the stacked score speaks for the rest
    most_places: int = 32  # of vectors, likewise. Every row has them, so each is slow to split on


@dataclass(frozen=True)
class TreeSettings:
    """These decide how many trees are grown."""

    without_validation: int = 50  # trees, where there are too few rows to hold any out
    most_trees: int = 500  # bounds the time where the validation loss keeps creeping down
    patience: int = 15  # trees with no gain: enough to see past one unlucky random tree
    least_gain: float = 0.25  # nats over all validation rows: less than one label's worth
    refit_slowdown: int = 2  # a refit's smaller steps smooth the fit, for twice the time
    fewest_refitted: int = 80  # so that no one tree's random choices matter
    most_refit_growth: float = 1.5  # a refit takes more trees, in proportion to its further rows
    # Rows that recur will be met again, and those gain from more trees than new rows do. At this
    # many times as many, new rows lose only a few per cent.
    most_growth_for_repeats: float = 2
    # A row's gradients cancel over its subproblems, and LightGBM drops a feature that gains
    # nothing at the root from the whole tree. Leaving a few examples out breaks that symmetry.
    bagging_of_union: float = 0.9
    most_rows_in_leaf: int = 80  # as a leaf's minimum, or large groups would forbid every split


@dataclass(frozen=True)
class NoisyLabelSettings:
    """These shape the trees where labels are mostly noise, as pseudo-outcomes are."""

    least_explained: float = 0.1  # of the variance, by larger trees. Under it, these are tried
    least_z_score: float = 1.5  # of so small a gain, as early stopping gets about 1 from luck
    leaves: int = 4  # enough for two columns to interact. Larger trees fit the noise
    rate: float = 0.1
    fewest_trees: int = 35  # as a noisy validation loss often stops at the first
    penalty: float = 0.025  # times the examples, which halves a leaf that holds a tenth of them
    rows_in_leaf: float = 1.5  # times the root of the examples, so that a leaf's mean is steady


@dataclass(frozen=True)
class LinearSettings:
    """These direct the search for the linear model's penalty and scaling."""

    # Powers of ten of the penalties tried. They fall, so that each fit starts from the last.
    log_penalties: tuple[float, float, int] = (3.2, -3.1, 10)
    row_length: int = 4  # once normalised: about a short text's, so the same penalties suit both
    rescaling: int = 6  # of columns beside words, which bear a far smaller penalty if they matter
    damping: float = 0.25  # of vectors, which may say less than the words of a long text
    negligible: float = 1e-3  # of the largest coefficient: not worth its room in the model
    ample_rows: int = 1000  # for each coefficient, beyond which a refit gains nothing


@dataclass(frozen=True)
class NewtonSettings:
    """These bound the work of logistic regression."""

    most_steps: int = 30  # ends a fit on separable rows, where the loss never settles
    most_gradient_steps: int = 50  # Newton's method needs only a rough direction
    sampling_rounds: int = 3  # each draws the rows that the one before found hard
    sampled_per_rare_row: int = 3  # rows of the commoner label. More add little information


@dataclass(frozen=True)
class StackingSettings:
    """These direct the linear score that the trees get as a feature."""

    folds: int = 4  # each is one more linear fit, and three quarters of the rows are near enough
    strongest_penalty: float = 10  # a linear model that cannot fit may choose far more


@dataclass(frozen=True)
class StatisticsSettings:
    """These decide which categories get target statistics."""

    many_values: int = 64  # from which trees cannot afford a split for each value
    fewest_values: int = 8  # of a pair's smaller category. Trees can cross smaller ones themselves
    most_categories: int = 10  # as each pair of them is tried
    most_pairs: int = 24
    least_z_score: float = 1.5  # of what a pair adds to its two categories
    most_rows_for_pairs: int = 200_000  # as each pair is a dense column
    folds: int = 16  # many, so that a training row's statistics are much like a new row's
    shrinkage: tuple[float, float] = (1, 30)  # its limits, in rows
    caution: float = 2  # times the linear model's shrinkage, as trees overfit noisy means


@dataclass(frozen=True)
class ProcessSettings:
    """These bound the Gaussian process, which is tried where regression has little noise."""

    least_explained: float = 0.5  # of the variance, by the other parts. With less it adds little
    widest: int = 40  # features, as each has a length scale to fit
    fewest_rows: int = 100
    most_rows: int = 3_000  # the work grows as their cube
    rows_for_scales: int = 400  # enough for a few dozen numbers
    steps: int = 20  # of the search for those
    knots: int = 24  # of each feature's map to ranks
    frequencies: int = 2048
    scales: tuple[float, float] = (0.01, 100)  # of ranks from 0 to 1
    noise: tuple[float, float] = (1e-4, 10)  # less could not be solved in single precision
    largest_weight: float = 10  # likewise
    least_estimate: float = 0.003  # as its estimates may pass 0 or 1, which have no log-odds
    saves: float = 0.03  # of the other parts' loss, to be worth its time in prediction


@dataclass(frozen=True)
class KernelSettings:
    """These bound the kernel machine's size and its search."""

    fewest_of_a_label: int = 30  # rows, under which the best of many settings wins by luck
    widest: int = 1_000  # features, as it holds its rows as a dense array
    most_vectors: int = 2_500  # the work grows as their cube, so no rows are added beyond this
    first_rows: int = 400  # few enough to solve at once, with every row inside the margin
    most_steps: int = 12  # at one size, as the set of support vectors may cycle
    # Random Fourier features stand in for the support vectors. On rows held out of four training
    # sets, four frequencies for each vector made about as few errors as the vectors did.
    frequencies_per_vector: int = 4
    fewest_frequencies: int = 512
    most_frequencies: int = 4096
    # The rest is for a kernel that nobody asked for, which must be quick and earn its place.
    most_rows: int = 30_000  # each step compares every row with every support vector
    most_vectors_unasked: int = 1_500  # more are a sign of noisy labels, where trees do as well
    growth: float = 0.6  # support vectors grow at least as this power of the rows
    first_setting: tuple[float, float] = (1, 10)  # gamma and c
    # Factors of gamma and c. A wider kernel needs a larger c, so good settings lie on a diagonal.
    steps: tuple[tuple[float, float], ...] = ((0.4, 5), (1, 5))
    most_moves: int = 3  # steps in one direction
    least_gain: float = 0.01  # of a step, as a share of the loss
    within_reach: float = 1.15  # times the other parts' loss. A search seldom closes a wider gap
    # Cross-validation on twelve small public sets, which are in no benchmark, chose this share.
    saves: float = 0.15  # of the other parts' loss. A smaller gain seldom holds on new rows


@dataclass(frozen=True)
class PilotSettings:
    """These decide what the first few subproblems settle for the rest."""

    count: int = 4  # enough for a median, and at most half of the subproblems
    most_measured: int = 128  # subproblems to choose among, as measuring one means encoding it
    shares: tuple[float, ...] = (0, 0.25, 0.5, 0.75, 1)  # finer ones differ by noise
    least_share: float = 0.1  # that is worth a part's time in prediction
    # The share of the loss that trees must save on a sparse table, where they are the slow part.
    trees_save: float = 0.02


NOISY = NoisyLabelSettings()
VALIDATION = ValidationSettings()
TABLE = TableSettings()
TREES = TreeSettings()
LINEAR = LinearSettings()
NEWTON = NewtonSettings()
STACKING = StackingSettings()
STATISTICS = StatisticsSettings()
PROCESS = ProcessSettings()
KERNEL = KernelSettings()
PILOTS = PilotSettings()
