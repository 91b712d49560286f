"""Generated studies whose batches and covariates are confounded with the class."""

import numpy as np
import pandas as pd

MARKER_COUNT = 5


def make_confounded_study(seed=0, sample_count=80, effect=2.0, alignment=0.8, feature_count=60):
    """Return features and a sample sheet. Site and age affect features, and predict the class.

    The first `MARKER_COUNT` features are markers. All seeds share the site and age effects.
    """
    rng, effect_rng = np.random.default_rng([1, seed]), np.random.default_rng(0)
    labels = np.arange(sample_count) % 2
    sites = np.where(rng.permutation(sample_count) < alignment * sample_count, labels, 1 - labels)
    ages = rng.normal(size=sample_count) + 4 * (alignment - 0.5) * labels
    values = rng.normal(size=(sample_count, feature_count))
    values += np.column_stack([2 * sites, ages]) @ effect_rng.normal(size=(2, feature_count))
    values[:, :MARKER_COUNT] += effect * labels[:, None]
    names = [f"s{seed}_{index}" for index in range(sample_count)]
    sheet = {"class": labels, "site": np.array(["north", "south"])[sites], "age": 60 + 8 * ages}
    features = pd.DataFrame(values + 10, names, [f"g{index}" for index in range(feature_count)])
    return features, pd.DataFrame(sheet, names)


def get_design_arguments(sheet):
    """Return the arguments of `gingham.select` that declare the class, site and age."""
    return {"labels": "class", "sample_sheet": sheet, "batches": "site", "covariates": ["age"]}
