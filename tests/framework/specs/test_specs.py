import json
from pathlib import Path

import jsonschema
import pytest
import yaml

import gingham
from gingham import GinghamError
from gingham.pipeline.loading import read_spec
from gingham.pipeline.schemas import render_schema
from support import ROOT, to_index_lists

YAML = """
input: {path: data.tsv}
seed: 3
analyses:
  modules:
    bicluster: {method: isa, starts: 10, row_threshold: [2, 2.5]}
    test: {method: permutation, null_model: within-rows, replicates: 19}
"""
TOML = """
seed = 3
input.path = "data.tsv"
[analyses.modules]
bicluster = {method = "isa", starts = 10, row_threshold = [2, 2.5]}
test = {method = "permutation", null_model = "within-rows", replicates = 19}
"""


def write_file(name, text):
    Path(name).write_text(text)
    return Path(name)


def read_schema(name):
    return json.loads((ROOT / f"schemas/gingham/schemas/{name}.schema.json").read_text())


def test_yaml_toml_and_json_parse_to_the_same_spec():
    texts = {"s.yaml": YAML, "s.toml": TOML, "s.json": json.dumps(yaml.safe_load(YAML))}
    first_spec, *other_specs = (read_spec(write_file(*item)) for item in texts.items())
    assert other_specs == [first_spec, first_spec]
    assert first_spec.analyses["modules"].bicluster.row_threshold == (2, 2.5)


def test_spec_and_python_function_return_the_same_result(table, monkeypatch):
    spec = write_file("s.yaml", YAML).resolve()
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    from_spec = gingham.run(spec)["modules"]
    from_call = gingham.bicluster(
        gingham.read(table), starts=10, row_threshold=[2, 2.5], seed=3, test={"replicates": 19}
    )
    assert to_index_lists(from_spec.candidates) == to_index_lists(from_call.candidates)
    assert (spec.parent / "results/result.json").exists()


@pytest.mark.parametrize(
    ("old_text", "new_text", "message"),
    [
        (
            "method: isa",
            "method: isa-mean",
            "modules.bicluster: unknown biclusterer 'isa-mean'; di",
        ),
        ("starts", "strats", "isa: unknown parameter 'strats'; did you mean 'starts'"),
        ("starts: 10", "starts: 0", "isa: starts: should be greater than or equal to 1, not 0"),
        ("starts: 10", "starts: 999999999", "over the limit"),
        ("starts: 10", "starts: [[r1, nope]]", "there is no row 'nope'"),
        ("[2, 2.5]", "[2, -1]", r"row_threshold.1: should be greater than 0, not -1"),
        ("[2, 2.5]", "[]", "row_threshold: should not be empty"),
        ("[2, 2.5]", "2, spread: wide", "spread: should be 'empirical' or 'gaussian', not 'wide'"),
        ("within-rows", "in-rows", "null_model: unknown null-model 'in-rows'; did you mean"),
        ("seed", "sed", "unknown key 'sed'; did you mean 'seed'"),
        ("    test", "    tset", "analyses.modules: unknown key 'tset'; did you mean 'test'"),
        ("path:", "pth:", "input: unknown key 'pth'; did you mean 'path'"),
        ("seed: 3", "seed: 3\nseed: 4", "'seed' appears twice"),
        ("seed: 3", "version: 2", "version: should be 1, not 2"),
        ("seed: 3", "seed: [3", r"line \d+: .*correct the file"),
        ("input: {path: data.tsv}", "", "'modules' has no input"),
        ("data.tsv", "absent.tsv", "absent.tsv: No such file or directory; pass the path"),
        (YAML, "", "should be a mapping"),
    ],
)
def test_invalid_spec_raises_one_line_with_the_location(table, old_text, new_text, message):
    with pytest.raises(GinghamError, match=message) as error:
        gingham.run(write_file("s.yaml", YAML.replace(old_text, new_text)))
    assert "\n" not in str(error.value)
    assert not Path("results").exists()


def test_error_in_the_last_analysis_is_raised_before_any_search(table, monkeypatch):
    from gingham.plugins.biclusterers.isa import Isa

    monkeypatch.setattr(Isa, "find", lambda *_: pytest.fail("a search started"))
    with pytest.raises(GinghamError, match=r"analyses.last: log2: .* has no logarithm"):
        gingham.run(write_file("s.yaml", YAML + "  last: {prepare: [log2], bicluster: isa}"))


def test_names_that_look_like_numbers_or_dates_stay_text():
    names = ["1.1", "1.10", "2024-01-01"]
    analyses = "".join(f"  {n}: {{bicluster: {{row_threshold: 2.50}}}}\n" for n in names)
    spec = read_spec(write_file("s.yaml", f"input: x.csv\nanalyses:\n{analyses}"))
    assert list(spec.analyses) == names
    assert spec.analyses["1.10"].bicluster.row_threshold == 2.5


def test_exponential_alias_expansion_is_rejected():
    levels = [f"k{i}: &k{i} [{', '.join([f'*k{i - 1}'] * 9)}]" for i in range(1, 12)]
    with pytest.raises(GinghamError, match="expands to over"):
        read_spec(write_file("s.yaml", "\n".join(["k0: &k0 [x]", *levels])))


@pytest.mark.parametrize("name", ["spec", "result"])
def test_committed_schemas_are_current(name):
    hint = f"run: gingham schema {name} > schemas/gingham/schemas/{name}.schema.json"
    assert read_schema(name) == json.loads(render_schema(name)), hint


def test_schemas_accept_real_files_and_reject_a_misspelled_key(table):
    gingham.run(write_file("s.yaml", YAML))
    for path in [Path("s.yaml"), Path("results/spec.yaml"), *ROOT.glob("examples/*.yaml")]:
        jsonschema.validate(yaml.safe_load(path.read_text()), read_schema("spec"))
        assert read_spec(path).analyses
    jsonschema.validate(json.loads(Path("results/result.json").read_text()), read_schema("result"))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(YAML.replace("starts", "strats")), read_schema("spec"))
