"""Discovery, registration and resolution of plugins."""

import json
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest

import gingham
from gingham import Bicluster, GinghamError
from gingham.errors import PluginWarning
from gingham.interfaces import Bander, Biclusterer
from gingham.pipeline.schemas import render_schema
from gingham.registry import get_catalog, resolve_method

PLUGIN_SOURCE = """
import numpy as np
from gingham import Bicluster, hookimpl
from gingham.interfaces import Bander, Biclusterer

class TopRows(Biclusterer):
    name = "top-rows"
    summary = "The highest rows of the highest columns."
    size: int = 20

    def find(self, matrix, context):
        columns = np.argsort(matrix.values.mean(axis=0))[-6:]
        return [Bicluster(np.argsort(matrix.values[:, columns].sum(axis=1))[-self.size:], columns)]

class Unchanged(Bander):
    name = summary = "unchanged"

    def order(self, matrix, context):
        return [np.arange(count) for count in matrix.shape]

@hookimpl
def gingham_biclusterers():
    return [TopRows]

@hookimpl
def gingham_banders():
    return [Unchanged]
"""


def install_plugin(name, code):
    """Write a module and its distribution metadata to site/, as pip would."""
    metadata_directory = Path(f"site/{name}-1.0.dist-info")
    metadata_directory.mkdir(parents=True)
    (metadata_directory / "METADATA").write_text(
        f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n"
    )
    (metadata_directory / "entry_points.txt").write_text(f"[gingham]\n{name} = {name}\n")
    Path(f"site/{name}.py").write_text(code)


class Fixed(Biclusterer):
    name = summary = "fixed"
    rows: tuple[int, ...] = (0, 1, 2)

    def find(self, matrix, context):
        return [Bicluster(self.rows, [0, 1])]


def test_installed_plugin_runs_although_another_fails_to_import(python, table):
    install_plugin("custom", PLUGIN_SOURCE)
    install_plugin("broken", "import nonexistent_module")
    process = python("-m", "gingham", "bicluster", table, "--method", "top-rows", path=["site"])
    assert process.stderr.splitlines() == [
        "warning: the plugin broken 1.0 was not loaded: ModuleNotFoundError: No module named "
        f"'nonexistent_module', at {Path('site/broken.py').resolve()}:1. Fix or uninstall it, "
        "or set GINGHAM_DISABLE=broken"
    ]
    saved = json.loads(Path("results/result.json").read_text())
    assert saved["analyses"]["bicluster"]["biclusters"][0]["p_value"] == 0.01
    assert saved["provenance"]["plugins"] == ["custom 1.0"]


@pytest.fixture
def reload_catalog(monkeypatch):
    """Yield a function that discovers the plugins under site/, as a new process would."""

    def load_plugins():
        monkeypatch.syspath_prepend("site")
        vars(get_catalog()).update(plugins=[], entries=[])
        return get_catalog()

    yield load_plugins
    for path in Path("site").glob("*.py"):
        sys.modules.pop(path.stem, None)


@pytest.mark.parametrize(
    ("code", "problem"),
    [
        ("def broken(:", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        (
            PLUGIN_SOURCE + "GINGHAM_API = 2",
            "written for version 2 of the plugin API, and this gingham",
        ),
        ("x = 1", "it has no hook"),
        (
            PLUGIN_SOURCE.replace("gingham_banders", "gingham_bander"),
            "unknown hook 'gingham_bander'",
        ),
        (PLUGIN_SOURCE.replace("[Unchanged]", "Unchanged"), "return a list of classes"),
        (PLUGIN_SOURCE.replace("[Unchanged]", "[TopRows]"), "is not a subclass of Bander"),
        (PLUGIN_SOURCE.replace("size: int", "seed: int"), "TopRows has a parameter named 'seed'"),
        (PLUGIN_SOURCE.replace('"top-rows"', '"top rows"'), "use only letters, digits and hyphens"),
    ],
    ids=lambda text: "" if "\n" in text else text[:25],
)
def test_invalid_plugin_is_reported_and_other_plugins_load(reload_catalog, cli, code, problem):
    install_plugin("faulty", code)
    install_plugin("custom", PLUGIN_SOURCE)
    with pytest.warns(PluginWarning, match="the plugin faulty 1.0 was not loaded") as warnings:
        reload_catalog()
    assert problem in str(warnings[0].message)
    assert resolve_method(Biclusterer, "top-rows").size == 20
    assert problem in cli("plugins")[1].partition("faulty 1.0  (faulty)\n  not loaded: ")[2]
    with pytest.raises(GinghamError, match=r"Not loaded: faulty 1\.0; see gingham plugins"):
        resolve_method(Biclusterer, "its-method")


def test_plugins_are_listed_with_their_origin(reload_catalog, cli):
    install_plugin("custom", PLUGIN_SOURCE)
    reload_catalog()
    assert (
        "custom 1.0  (custom)\n  biclusterer: top-rows\n  bander: unchanged\n" in cli("plugins")[1]
    )
    output_lines = cli("methods", "--plugin", "custom")[1].splitlines()
    assert output_lines[0::2] == ["biclusterer", "bander"]
    assert output_lines[1].endswith("[no GPU path] [custom 1.0]")
    assert [plugin.name for plugin in gingham.installed_plugins()] == ["gingham", "custom"]


@pytest.mark.parametrize("names", ["my_plugin", "other, My-Plugin", "all"])
def test_disabled_plugin_is_not_imported(reload_catalog, monkeypatch, names):
    install_plugin("my_plugin", PLUGIN_SOURCE)
    monkeypatch.setenv("GINGHAM_DISABLE", names)
    assert reload_catalog().plugins[1].problem == "it is disabled by GINGHAM_DISABLE"
    assert "my_plugin" not in sys.modules
    assert {entry.origin for entry in gingham.methods()} == {"gingham"}


def test_duplicate_name_error_lists_both_plugins(reload_catalog, cli):
    install_plugin("one", PLUGIN_SOURCE)
    install_plugin("other", PLUGIN_SOURCE.replace('"unchanged"', '"rcm"'))
    reload_catalog()
    with pytest.raises(GinghamError, match=r"one 1\.0 and other 1\.0 both define the bicluster"):
        resolve_method(Biclusterer, "top-rows")
    conflict_message = (
        "gingham and other 1.0 both define the bander 'rcm'; rename or uninstall one, or set"
    )
    assert f"{conflict_message} GINGHAM_DISABLE=other" in cli("plugins")[1]
    assert resolve_method(Bander, "unchanged").name == "unchanged"


def test_plugin_can_use_the_registry_during_import(reload_catalog):
    install_plugin("custom", PLUGIN_SOURCE + "import gingham; assert gingham.methods('bander')")
    assert reload_catalog().plugins[1].problem is None


def test_spec_schema_includes_plugins_and_skips_those_without_a_schema(reload_catalog, cli):
    install_plugin("custom", PLUGIN_SOURCE)
    source = PLUGIN_SOURCE.replace("size: int = 20", "size: np.ndarray = None")
    install_plugin(
        "untyped", source.replace("top-rows", "untyped-rows").replace('"unchanged"', '"untyped"')
    )
    reload_catalog()
    with pytest.warns(PluginWarning, match="the biclusterer untyped-rows have no JSON Schema"):
        schema = json.loads(render_schema("spec"))

    def is_valid(**method):
        spec = {"input": {"path": "a.tsv"}, "analyses": {"a": {"bicluster": method}}}
        return jsonschema.Draft202012Validator(schema).is_valid(spec)

    assert is_valid(method="top-rows", size=3)
    assert not is_valid(method="top-rows", size="large")
    assert not is_valid(method="top-rows", starts=3)


def test_register_adds_and_replaces_a_class_and_unregister_removes_it(planted):
    for first_row in (3, 7):

        @gingham.register
        class Edited(Fixed):
            name = "edited"
            rows: tuple[int, ...] = (first_row, 9)

        result = gingham.bicluster(planted.matrix, "edited", test=None)
        assert result[0].rows.tolist() == [first_row, 9]
    assert result.provenance.plugins == ["registered in Python"]
    assert gingham.installed_plugins()[-1].methods == (Edited,)
    spec = {
        "input": {"generator": "constant-biclusters"},
        "analyses": {"a": {"bicluster": "edited"}},
    }
    assert "not an installed plugin" in gingham.run(spec).spec["not_repeatable"]
    gingham.unregister(Edited)
    with pytest.raises(GinghamError, match="unknown biclusterer 'edited'"):
        resolve_method(Biclusterer, "edited")


def test_registering_cannot_replace_an_installed_method():
    class Duplicate(Fixed):
        name = "isa"

    with pytest.raises(GinghamError, match=r"gingham and .*Duplicate both define the biclusterer"):
        gingham.register(Duplicate)


def test_listing_methods_imports_no_heavy_library(python):
    code = "import gingham, sys; gingham.methods(); print(*sys.modules)"
    modules = set(python("-c", code).stdout.split())
    assert "gingham.plugins" in modules
    assert not modules & {"numba", "sklearn", "cupy", "pandas", "scipy", "matplotlib"}


def test_instance_accepts_overrides_and_marks_the_spec_not_repeatable(planted):
    result = gingham.bicluster(planted.matrix, Fixed(), rows=np.array([5, 6]), test=None)
    assert result[0].row_names == ["r5", "r6"]
    source = {"generator": "constant-biclusters"}
    run = gingham.run({"input": source, "analyses": {"a": {"bicluster": Fixed(), "test": None}}})
    assert "Python object" in run.spec["not_repeatable"]


@pytest.mark.parametrize("rows", [(0, 300), (-1,), (1, 1)])
def test_invalid_indices_raise_with_method_name(planted, rows):
    with pytest.raises(
        GinghamError, match="fixed returned a bicluster with duplicate or out-of-range"
    ):
        gingham.bicluster(planted.matrix, Fixed(rows=rows))


def test_missing_values_are_rejected_without_accepts_missing(planted):
    values = planted.matrix.values.copy()
    values[4, 2] = np.nan
    with pytest.raises(GinghamError, match="fixed does not accept missing values, and row '4'"):
        gingham.bicluster(values, Fixed())


def test_cpu_only_method_falls_back_to_numpy_with_a_note(mock_cupy, planted):
    result = gingham.bicluster(planted.matrix, Fixed(), backend="cupy")
    assert result.backend == "numpy"
    assert "fixed has no GPU path" in result.notes[0]


def test_no_library_is_first_imported_in_a_worker_thread(python):
    code = """
import sys, threading, gingham
thread_imports = []
sys.addaudithook(
    lambda event, args: event == "import"
    and threading.current_thread() is not threading.main_thread()
    and thread_imports.append(args[0])
)
matrix = gingham.datasets.constant_biclusters().matrix
gingham.bicluster(matrix, starts=2, backend={"method": "numpy", "threads": 2})
print([name for name in thread_imports if name.startswith("scipy")])
"""
    assert python("-c", code).stdout == "[]\n"  # Two threads that import SciPy can deadlock.


def test_row_mask_with_the_length_of_the_columns_is_rejected(planted):
    class Transposed(Biclusterer):
        name, summary = "transposed", "Returns a column mask as the row mask."

        def find(self, matrix, context):
            return [Bicluster(*[np.arange(matrix.shape[1]) < 7] * 2)]

    with pytest.raises(GinghamError, match=r"transposed returned .* a mask of 60 rows; .* 300"):
        gingham.bicluster(planted.matrix, Transposed())
