"""Every name that the docs of release 0.1.0 show still exists, with a compatible signature."""

import json
import os
import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
import yaml
from typer.main import get_command
from typer.testing import CliRunner

import gingham
from gingham.cli.app import app
from gingham.sklearn import GinghamBiclustering, GinghamSelector
from gingham.testing import check_plugin

DIRECTORY = Path(__file__).parent
API = yaml.safe_load((DIRECTORY / "documented_api.yaml").read_text("utf-8"))
METHODS = yaml.safe_load((DIRECTORY / "documented_methods.yaml").read_text("utf-8"))
PLUGIN_SOURCES = sorted((DIRECTORY / "plugins").glob("*.py.txt"))


@pytest.fixture(scope="module")
def spec_schema():
    return json.loads(CliRunner().invoke(app, ["schema", "spec"]).stdout)


def get_object_schemas(root, schema):
    """Return the alternatives of `schema` that are JSON objects, with references resolved."""
    if "$ref" in schema:
        return get_object_schemas(root, root["$defs"][schema["$ref"].rpartition("/")[2]])
    if "anyOf" in schema:
        return [match for option in schema["anyOf"] for match in get_object_schemas(root, option)]
    return [schema] if schema.get("type") == "object" else []


@pytest.mark.parametrize("module_name", API["modules"])
def test_module_exports_its_documented_names(module_name, find_violations):
    assert find_violations(import_module(module_name), API["modules"][module_name]) == []


@pytest.mark.parametrize("class_name", API["classes"])
def test_class_has_its_documented_attributes(class_name, find_violations):
    assert find_violations(pkgutil.resolve_name(class_name), API["classes"][class_name]) == []


@pytest.mark.parametrize("interface_name", API["hooks"].values())
def test_interface_has_the_common_class_attributes(interface_name, find_violations):
    interface = getattr(gingham.interfaces, interface_name)
    assert find_violations(interface, API["method_attributes"]) == []


def test_incompatible_declarations_are_detected(find_violations):
    declarations = ["absent", "read(file)", "read(path, *, absent)", "s1(second, first)", "s1()"]
    assert find_violations(gingham, declarations) == declarations


def test_gingham_error_is_a_value_error():
    assert issubclass(gingham.GinghamError, ValueError)


def test_datasets_have_their_documented_attributes(check_instance):
    dataset = gingham.datasets.planted_markers(features=20)
    check_instance(dataset, "Dataset")
    check_instance(dataset.matrix, "Matrix")
    check_instance(dataset.truth, "MarkerTruth")
    check_instance(gingham.datasets.planted_band(rows=20, columns=20).truth, "BandTruth")
    check_instance(gingham.datasets.planted_spectra(points=1200, peaks=10).truth, "SpectraTruth")


def test_registry_records_have_their_documented_attributes(check_instance):
    check_instance(gingham.methods(kind="selector")[0], "MethodInfo")
    check_instance(gingham.installed_plugins()[0], "PluginInfo")


def test_band_scores_and_null_test_have_their_documented_attributes(check_instance):
    scores = gingham.band_scores(np.eye(4))
    check_instance(scores, "BandScores")
    assert scores.keys() >= {
        *("gbs", "row_gbs", "column_gbs", "average_band_width", "flips", "log_likelihood")
    }
    check_instance(gingham.null_test(np.eye(4), np.trace, replicates=19), "NullTestResult")


def test_fitted_estimators_have_their_documented_attributes(check_instance):
    matrix, truth = gingham.datasets.planted_markers(features=20)
    check_instance(GinghamSelector(size=2).fit(matrix.values, truth.labels), "GinghamSelector")
    biclustering = GinghamBiclustering(starts=2, test=None).fit(matrix.values)
    check_instance(biclustering, "GinghamBiclustering")


@pytest.mark.parametrize("command_name", API["commands"])
def test_command_has_its_documented_options(command_name):
    command = get_command(app).commands[command_name]
    options = {option for parameter in command.params for option in parameter.opts}
    assert set(API["commands"][command_name]) - options == set()


@pytest.mark.parametrize("key_path", API["spec_keys"])
def test_spec_accepts_its_documented_keys(key_path, spec_schema):
    schema = spec_schema
    for key in filter(None, key_path.split(".")):
        child = schema["additionalProperties"] if key == "*" else schema["properties"][key]
        (schema,) = get_object_schemas(spec_schema, child)
    assert set(API["spec_keys"][key_path]) - schema["properties"].keys() == set()


@pytest.mark.parametrize("kind", METHODS)
def test_methods_keep_their_names_and_parameters(kind, spec_schema):
    assert METHODS[kind].keys() <= {method.name for method in gingham.methods(kind=kind)}
    schemas = get_object_schemas(spec_schema, spec_schema["$defs"][kind])
    parameters = {schema.get("title"): schema.get("properties", {}) for schema in schemas}
    missing = [
        f"{method_name}.{parameter}"
        for method_name, expected in METHODS[kind].items()
        for parameter in expected
        if parameter not in parameters[method_name]
    ]
    assert missing == []


@pytest.mark.parametrize("path", PLUGIN_SOURCES, ids=lambda path: path.name.partition(".")[0])
def test_released_plugin_passes_the_contract(path, monkeypatch):
    module = ModuleType(f"released_{path.name.partition('.')[0]}")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec(compile(path.read_text("utf-8"), path, "exec"), vars(module))
    (plugin,) = (
        value
        for value in vars(module).values()
        if isinstance(value, type) and value.__module__ == module.__name__
    )
    assert check_plugin(plugin).keys() >= set(API["contract_clauses"])


def test_plugin_discovery_uses_the_documented_names(tmp_path):
    """Three plugins implement every hook; one is disabled and one has another API version."""
    names = API["plugin_discovery"]
    hooks = "".join(f"@hookimpl\ndef {hook}():\n    return []\n" for hook in API["hooks"])
    for plugin_name, api_version in {"enabled": 1, "disabled": 1, "incompatible": 0}.items():
        (tmp_path / f"{plugin_name}.py").write_text(
            f"from gingham import hookimpl\n{names['api_version_attribute']} = {api_version}\n"
            f"{hooks}"
        )
        metadata_directory = tmp_path / f"{plugin_name}-1.0.dist-info"
        metadata_directory.mkdir()
        (metadata_directory / "METADATA").write_text(f"Name: {plugin_name}\nVersion: 1.0\n")
        (metadata_directory / "entry_points.txt").write_text(
            f"[{names['entry_point_group']}]\n{plugin_name} = {plugin_name}\n"
        )
    variables = {
        "PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path]),
        names["disable_variable"]: "disabled",
    }
    script = "import gingham, sys; gingham.installed_plugins(); print(*sys.modules)"
    process = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=True,
    )
    imported_modules = process.stdout.split()
    assert "enabled" in imported_modules
    assert "disabled" not in imported_modules
    assert "enabled 1.0" not in process.stderr
    assert "incompatible 1.0" in process.stderr
