"""Measure the false positive rate, marker recovery and AUC bias of selection under confounding.

The null studies have a declared confounder and no marker. In the studies with markers, the batch
is 80% aligned with the class, and the reported AUC is compared with that on 2000 new samples in
which it is independent of the class.
"""

from functools import partial

import numpy as np

import gingham
from benchmarks.tables import print_header, print_row
from benchmarks.timing import SINGLE_THREAD_BACKEND
from gingham.selection.outcomes.metrics import compute_performance

MARKER_COUNT = 10
select = partial(gingham.select, backend=SINGLE_THREAD_BACKEND)


def generate_age_study(rng, subject_count=60, replicate_count=1, curvature=0.0, has_batches=False):
    """Simulate 100 features, 30 of which depend on an age that is 2 SD higher in the cases."""
    labels = np.arange(subject_count) % 2
    ages = rng.normal(size=subject_count) + 2 * labels - 1
    values = rng.normal(size=(subject_count, 100))
    values[:, :30] += (ages + curvature * ages**3)[:, None]
    subjects = np.arange(subject_count).repeat(replicate_count)
    study = {"labels": labels[subjects], "covariates": {"age": 60 + 8 * ages[subjects]}}
    study["data"] = values[subjects] + rng.normal(0, 0.3, (len(subjects), 100))
    if replicate_count > 1:
        study["groups"] = subjects
    if has_batches:
        study["batches"] = sample_batches(rng, labels, 0.8)[subjects]
        study["data"] += study["batches"][:, None] * rng.normal(size=100)
    return study


NULL_GENERATORS = {
    "age": generate_age_study,
    "age, 30 groups of three": partial(generate_age_study, subject_count=30, replicate_count=3),
    "age with a cubic effect, and batches": partial(
        generate_age_study, curvature=0.3, has_batches=True
    ),
}


def sample_batches(rng, labels, alignment):
    """Return two batches, which equal the class for the fraction `alignment` of the samples."""
    return np.where(rng.permutation(len(labels)) < alignment * len(labels), labels, 1 - labels)


def generate_batch_study(rng, sample_count, effect, alignment):
    """Simulate 500 features: 10 markers, then 50 that the batch shifts by 2 SD."""
    labels = np.arange(sample_count) % 2
    batches, values = sample_batches(rng, labels, alignment), rng.normal(size=(sample_count, 500))
    values[:, :MARKER_COUNT] += effect * labels[:, None]
    values[:, MARKER_COUNT : MARKER_COUNT + 50] += 2 * batches[:, None]
    return {"data": values, "labels": labels, "batches": batches}


def print_false_positive_rates(repeat_count, replicate_count):
    print_header("null data", "panel passes", "any max-T p <= 0.05", "feature p <= 0.05", "AUC")
    for name, generate in NULL_GENERATORS.items():
        records = []
        for seed in range(repeat_count):
            study, test = (
                generate(np.random.default_rng([3, seed])),
                {"replicates": replicate_count},
            )
            try:
                result = select(**study, test=test, permutations=99, seed=seed)
            except gingham.GinghamError as error:
                if "completely confounded" not in str(error):
                    raise
                continue
            statistics = result.statistics
            has_feature, rate = statistics["p_max_t"].min() <= 0.05, statistics["p_value"] <= 0.05
            records.append([result.passed, has_feature, rate.mean(), result.performance["auc"]])
        counts, means = np.sum(records, axis=0), np.mean(records, axis=0)
        fractions = [f"{count:.0f}/{len(records)}" for count in counts[:2]]
        print_row(name, *fractions, f"{means[2]:.1%}", f"{means[3]:.3f}")


def print_recovery(repeat_count):
    print_header("effect in SD", "adjusted", "markers in the top ten", "reported AUC", "new AUC")
    for effect, adjust in (0, True), (0.5, True), (0.8, True), (1, True), (0.8, False):
        records = []
        for seed in range(repeat_count):
            rng = np.random.default_rng([4, seed])
            study = generate_batch_study(rng, 200, effect, 0.8)
            cohort = generate_batch_study(rng, 2000, effect, 0.5)
            result = select(**study, evaluate={"adjust": adjust}, test=None, seed=seed)
            top_ten = np.argsort(-result.statistics["statistic"])[:MARKER_COUNT]
            margins = result.margins(cohort["data"], batches=cohort["batches"])
            new_auc = compute_performance(cohort["labels"], margins)["auc"]
            records.append([np.mean(top_ten < MARKER_COUNT), result.performance["auc"], new_auc])
        recovery, reported_auc, new_auc = np.mean(records, axis=0)
        print_row(effect, adjust, f"{recovery:.0%}", f"{reported_auc:.3f}", f"{new_auc:.3f}")


def add_arguments(parser):
    parser.add_argument("--repeats", type=int, default=200, help="number of data sets per scenario")
    parser.add_argument("--replicates", type=int, default=19, help="permutations per data set")
    parser.add_argument("--only", choices=["p", "markers"], help="print only one table")


def run_benchmark(options):
    if options.only != "markers":
        print_false_positive_rates(options.repeats, options.replicates)
    if options.only != "p":
        print_recovery(options.repeats)
