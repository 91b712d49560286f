"""The generated packages, the tutorial and the example. `.ci/install` also installs them."""

import re
import runpy
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import pytest

import gingham
from gingham.registry import PluginInfo, get_catalog
from gingham.registry.discovery import collect_method_classes
from support import ROOT

EXAMPLE_DIRECTORY = ROOT / "examples/plugin"


@pytest.fixture
def load_plugin(monkeypatch):
    """A function that loads a package through its entry point, as if it were installed."""
    loaded_modules = []

    def load_package(directory):
        project = tomllib.loads((directory / "pyproject.toml").read_text())["project"]
        (module,) = project["entry-points"]["gingham"].values()
        monkeypatch.syspath_prepend(directory / "src")
        loaded_modules.append(module)
        get_catalog().add_plugin(
            PluginInfo(project["name"], methods=collect_method_classes(import_module(module)))
        )
        return get_catalog().plugins[-1].methods

    yield load_package
    for name in [name for name in sys.modules if name.partition(".")[0] in loaded_modules]:
        del sys.modules[name]


def count_source_lines(cls):
    return len(Path(sys.modules[cls.__module__].__file__).read_text().splitlines())


@pytest.mark.parametrize("kind", ["biclusterer", "bander", "selector", "test"])
def test_generated_plugin_is_under_30_lines_and_passes_its_tests(kind, cli, load_plugin, tmp_path):
    exit_code, stdout, _ = cli("new-plugin", "Mine_2", "--kind", kind)
    assert (exit_code, "cd Mine_2" in stdout) == (0, True)
    (cls,) = load_plugin(Path("Mine_2"))
    assert (cls.name, cls.kind, count_source_lines(cls) < 30) == ("mine-2", kind, True)
    tests = runpy.run_path("Mine_2/tests/test_method.py")
    tests["test_method_satisfies_the_contract"]()
    tests["test_planted_structure_is_significant"](tmp_path)


@pytest.mark.parametrize("name", ["field", "true", "gingham-selector", "no"])
def test_name_may_be_a_python_or_yaml_keyword(name, cli, load_plugin):
    assert cli("new-plugin", name, "--kind", "selector", "--out", "a directory")[0] == 0
    load_plugin(Path("a directory"))
    assert cli("check", "a directory/example.yaml")[0] == 0


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("../up", "is not a valid method name"),
        ("2d", "is not a valid method name"),
        ("anova", "gingham already has a selector named 'anova'"),
        ("existing", "existing already exists"),
    ],
)
def test_unusable_name_is_rejected_before_writing(name, message, cli):
    Path("existing").mkdir()
    Path("existing/README.md").write_text("user content")
    exit_code, _, stderr = cli("new-plugin", name, "--kind", "selector")
    assert (exit_code, message in stderr) == (1, True)
    assert sorted(map(str, Path().rglob("*"))) == ["existing", "existing/README.md"]
    assert Path("existing/README.md").read_text() == "user content"


def test_tutorial_code_blocks_run_in_order():
    namespace = {"__name__": "notebook"}
    page = (ROOT / "docs/plugins/tutorial.md").read_text("utf-8")
    for code in re.findall("```python\n(.*?)```", page, re.DOTALL):
        exec(code, namespace)
    assert namespace["panel"].method == "tail-gap"


def test_example_methods_are_under_30_lines_and_pass_their_tests(load_plugin, tmp_path):
    classes = load_plugin(EXAMPLE_DIRECTORY)
    assert [cls.kind for cls in classes] == ["biclusterer", "bander", "selector", "test"]
    assert all(count_source_lines(cls) < 30 and cls.runs_on_gpu for cls in classes)
    tests = runpy.run_path(EXAMPLE_DIRECTORY / "tests/test_example.py")
    for cls in classes:
        tests["test_method_satisfies_the_contract"](cls)
    tests["test_example_spec_yields_significant_results"](tmp_path)
    for name in (name for name in tests if "_finds_" in name):
        tests[name]()
    assert gingham.load(tmp_path / "results").provenance.plugins == ["gingham-example"]
