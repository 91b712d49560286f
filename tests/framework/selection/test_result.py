"""Saving, loading and plotting a `PanelResult`, and its documentation."""

import dataclasses
import inspect
import json
import re
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest

import gingham
from gingham.pipeline.schemas import render_schema


@pytest.mark.parametrize("classifier", [entry.name for entry in gingham.methods("classifier")])
def test_result_is_unchanged_by_a_save_and_load_round_trip(frame, classifier):
    evaluate = {"classifier": classifier, "sizes": [2, 4]}
    result = gingham.select("data.csv", "class", evaluate=evaluate, test={"replicates": 19})
    loaded = gingham.load(gingham.load(result.save("first")).save("second"))
    assert loaded.summary() == result.summary()
    np.testing.assert_array_equal(loaded.margins(frame), result.margins(frame))
    for table in ("panel", "features", "performance", "confusion", "sizes", "predictions"):
        pd.testing.assert_frame_equal(loaded.to_frame(table), result.to_frame(table))
        assert len(pd.read_csv(f"second/select.{table}.tsv", sep="\t")) == len(
            result.to_frame(table)
        )
    content = json.loads(Path("second/result.json").read_text())
    jsonschema.validate(content, json.loads(render_schema("result")))
    for name in ("feature_names", "performance", "stability", "p_value"):
        assert content["analyses"]["select"][name] == getattr(result, name)


def test_plots_do_not_parse_names_as_mathtext(frame):
    frame = frame.add_prefix("$\\x_{").replace("tumor", "$\\bad{$")
    for settings, axes_count in (({}, 4), ({"test": None}, 3), ({"evaluate": None}, 2)):
        figure = gingham.select(frame, frame.columns[0], size=3, **settings).plot()
        figure.canvas.draw()
        assert len(figure.axes) == axes_count


def test_class_docstring_lists_every_public_attribute():
    result_class = gingham.PanelResult
    fields = {field.name for field in dataclasses.fields(result_class)}
    properties = {name for name, _ in inspect.getmembers(result_class, inspect.isdatadescriptor)}
    expected = {name for name in fields | properties if not name.startswith("_")}
    assert set(re.findall(r"^(\w+) : ", inspect.getdoc(result_class), re.MULTILINE)) == expected
