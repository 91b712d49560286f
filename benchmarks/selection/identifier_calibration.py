"""Measure the exclusion of identifier columns, and the false positive rate of tables with one.

The first table counts how often a column of each kind is excluded from a table of 200 features.
Its name is uninformative, so only its values count. The second table runs `gingham.select` on
noise with an identifier that was assigned class by class.
"""

import numpy as np

import gingham
from benchmarks.tables import print_header, print_row
from benchmarks.timing import SINGLE_THREAD_BACKEND
from gingham.selection.diagnostics.leakage import exclude_non_measurements

FEATURE_COUNT = 200
SAMPLE_COUNTS = (20, 40, 100)
NAMES = ("MRN", "Sample #", "barcode", "run_order", "ext_ref2", "zq", None)


def sample_numbers(rng, count, start, span):
    return start + np.sort(rng.choice(span, count, replace=False))


def sample_counts(rng, means):
    return rng.negative_binomial(10, 10 / (10 + means))


def generate_dates(rng, count):
    days = np.datetime64("2021-03-01") + np.sort(rng.integers(0, 500, count))
    return np.array([int(str(day).replace("-", "")) for day in days])


# Each function accepts a generator and an even sample count. The second half of the rows are cases.
IDENTIFIERS = {
    "1 to n": lambda rng, count: np.arange(1, count + 1),
    "a third missing": lambda rng, count: sample_numbers(rng, count, 100, count * 3 // 2),
    "gaps of 20": lambda rng, count: sample_numbers(rng, count, 1000, 20 * count),
    "7 digits": lambda rng, count: sample_numbers(rng, count, 1_000_000, 9_000_000),
    "a block per class": lambda rng, count: np.concatenate(
        [sample_numbers(rng, count // 2, start, count) for start in (1000, 2000)]
    ),
    "gaps of 20, classes overlap": lambda rng, count: sample_numbers(rng, count, 1000, 20 * count)[
        np.argsort(np.arange(count) + rng.normal(0, count / 4, count))
    ],
    "YYYYMMDD": generate_dates,
    "Excel dates": lambda rng, count: 44_000 + np.sort(rng.integers(0, 500, count)),
}
MEASUREMENTS = {
    "age": lambda rng, count: rng.integers(20, 90, count),
    "counts, mean 50": lambda rng, count: sample_counts(rng, np.full(count, 50)),
    "counts, mean 2000": lambda rng, count: sample_counts(rng, np.full(count, 2000)),
    "2-fold marker": lambda rng, count: sample_counts(rng, np.repeat([300, 600], count // 2)),
    "4-fold marker": lambda rng, count: sample_counts(rng, np.repeat([200, 800], count // 2)),
    "continuous marker": lambda rng, count: np.sort(rng.uniform(0, 1000, count)),
}
BACKGROUNDS = {
    "continuous": lambda rng, count: rng.normal(8, 1, (count, FEATURE_COUNT)),
    "counts": lambda rng, count: sample_counts(
        rng, np.tile(rng.lognormal(5, 1.5, FEATURE_COUNT), (count, 1))
    ),
}


def generate_table(rng, generate_column, generate_background, sample_count, is_shuffled):
    """Return values whose column 0 comes from `generate_column`, and the labels."""
    values = generate_background(rng, sample_count).astype(float)
    values[:, 0] = generate_column(rng, sample_count)
    rows = rng.permutation(sample_count) if is_shuffled else np.argsort(values[:, 0])
    return values[rows], np.repeat([0, 1], sample_count // 2)[rows]


def print_exclusion_rates(repeat_count):
    layouts = [(name, is_shuffled) for name in BACKGROUNDS for is_shuffled in (False, True)]
    print_header(
        f"% excluded at n = {'/'.join(map(str, SAMPLE_COUNTS))}",
        *(f"{name}, {'shuffled' if is_shuffled else 'sorted'}" for name, is_shuffled in layouts),
    )
    rng, false_count, table_count = np.random.default_rng(0), 0, 0
    for kind, generate_column in (IDENTIFIERS | MEASUREMENTS).items():
        entries = []
        for background, is_shuffled in layouts:
            counts = dict.fromkeys(SAMPLE_COUNTS, 0)
            for sample_count in SAMPLE_COUNTS * repeat_count:
                values, labels = generate_table(
                    rng, generate_column, BACKGROUNDS[background], sample_count, is_shuffled
                )
                matrix = gingham.Matrix(values, row_annotations={"labels": labels.astype(str)})
                columns = np.array(exclude_non_measurements(matrix, [], [])[1], int)
                counts[sample_count] += 0 in columns
                false_count += np.count_nonzero(columns)
                table_count += 1
            entries.append(
                "/".join(f"{100 * count / repeat_count:.0f}" for count in counts.values())
            )
        print_row(kind, *entries)
    print(f"\n{false_count} other feature(s) were excluded from {table_count} tables.\n")


def print_false_positive_rates(repeat_count, permutations):
    print_header("null data, 20 + 20", "false positives")
    kinds, pass_counts = list(IDENTIFIERS.values()), np.zeros(2, int)
    for seed in range(repeat_count):
        rng = np.random.default_rng(seed)
        generate_background = list(BACKGROUNDS.values())[seed // 2 % 2]
        values, labels = generate_table(
            rng, kinds[seed % len(kinds)], generate_background, 40, seed % 2
        )
        name = NAMES[rng.integers(len(NAMES))]
        names = name and [name, *(f"g{index}" for index in range(1, FEATURE_COUNT))]
        for first_column in (0, 1):
            pass_counts[first_column] += gingham.select(
                gingham.Matrix(values[:, first_column:], None, names and names[first_column:]),
                labels,
                permutations=permutations,
                backend=SINGLE_THREAD_BACKEND,
                seed=seed,
            ).passed
    print_row("with an identifier", f"{pass_counts[0]}/{repeat_count}")
    print_row("the same tables without it", f"{pass_counts[1]}/{repeat_count}")


def add_arguments(parser):
    parser.add_argument("--repeats", type=int, default=200, help="number of data sets per scenario")
    parser.add_argument("--permutations", type=int, default=19, help="permutations per data set")
    parser.add_argument("--only", choices=["exclusion", "p"], help="print only one table")


def run_benchmark(options):
    if options.only != "p":
        print_exclusion_rates(options.repeats)
    if options.only != "exclusion":
        print_false_positive_rates(options.repeats, options.permutations)
