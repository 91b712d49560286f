"""The generated API reference, and the rule that built-in plugins import only what it lists."""

import ast
import re
from pathlib import Path

import pytest
import yaml

from gingham.authoring.api_reference import PUBLIC_MODULES, render_api_pages
from gingham.authoring.markdown import format_docstring
from support import ROOT


@pytest.fixture(scope="module")
def api_pages():
    return render_api_pages()


@pytest.fixture(scope="module")
def documented_names(api_pages):
    """The qualified names of the public modules and of all entries on their pages."""
    return set(PUBLIC_MODULES) | {
        f"{module_name}.{name}"
        for module_name in PUBLIC_MODULES
        for name in re.findall(r"^## `(\w+)`$", api_pages[f"api/{module_name}.md"], re.MULTILINE)
    }


def iter_framework_imports(source):
    """Yield the qualified name of every import from gingham outside `gingham.plugins`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            is_from_import = isinstance(node, ast.ImportFrom)
            assert not (is_from_import and node.level), "relative imports cannot be checked"
            for alias in node.names:
                name = f"{node.module}.{alias.name}" if is_from_import else alias.name
                if re.match(r"gingham\b(?!\.plugins\b)", name):
                    yield name


def test_import_scan_includes_lazy_imports_and_excludes_plugins():
    source = """
import numpy, gingham.specs
from gingham.plugins import readers

def load():
    from gingham.data.matrix import Matrix as Table
"""
    assert list(iter_framework_imports(source)) == ["gingham.specs", "gingham.data.matrix.Matrix"]


@pytest.mark.parametrize("directory", ["plugins/gingham/plugins", "examples/plugin/src"])
def test_plugins_import_only_documented_names(directory, documented_names):
    imports = [
        (path.relative_to(ROOT).as_posix(), name)
        for path in sorted((ROOT / directory).rglob("*.py"))
        for name in iter_framework_imports(path.read_text("utf-8"))
    ]
    assert imports
    assert [(path, name) for path, name in imports if name not in documented_names] == []


@pytest.mark.parametrize("kind", ["biclusterer", "bander", "selector", "test"])
def test_generated_plugin_imports_only_documented_names(kind, cli, documented_names):
    assert cli("new-plugin", "custom", "--kind", kind)[0] == 0
    for path in Path("custom").rglob("*.py"):
        assert set(iter_framework_imports(path.read_text("utf-8"))) <= documented_names


def test_reference_lists_every_released_name(documented_names):
    released_api = yaml.safe_load((ROOT / "tests/release/documented_api.yaml").read_text("utf-8"))
    released_names = {
        f"{module_name}.{signature.partition('(')[0]}"
        for module_name, signatures in released_api["modules"].items()
        for signature in signatures
    }
    assert released_names - documented_names == set()


def test_class_lists_inherited_members_only_if_their_base_has_no_entry(api_pages):
    assert "### `Backend.to_device`" in api_pages["api/gingham.backends.md"]
    page = api_pages["api/gingham.interfaces.md"]
    assert "### `Method.to_spec`" in page
    assert "### `Selector.to_spec`" not in page
    assert "def rank_folds(" in page


def test_module_without_all_lists_only_its_definitions(documented_names):
    assert "gingham.data.text.read_text" in documented_names
    assert "gingham.data.text.GinghamError" not in documented_names


def test_signatures_are_valid_python(api_pages):
    for page in api_pages.values():
        for code in re.findall(r"^```python\n(.*?)\n```$", page, re.DOTALL | re.MULTILINE):
            is_header = re.search(r"^(def|class) ", code, re.MULTILINE) and ":\n" not in code
            ast.parse(f"{code}: ..." if is_header else code)


def test_pages_contain_no_memory_address_or_local_path(api_pages):
    for page in api_pages.values():
        assert " at 0x" not in page
        assert str(ROOT) not in page


@pytest.mark.parametrize(
    ("arguments", "has_api_reference"), [(["--plugin", "gingham"], True), (["isa"], False)]
)
def test_api_reference_is_written_only_with_all_builtin_methods(arguments, has_api_reference, cli):
    assert cli("methods", *arguments, "--pages", "out")[0] == 0
    assert Path("out/api.md").exists() == has_api_reference


def test_docstring_sections_become_lists_and_code_blocks():
    docstring = """Return `a * b` for |a| <b>.

    a * b

Parameters
----------
a, b : FloatArray of shape (row_count,)
    The *factors*.
**options

Examples
--------
>>> multiply(2, 3)
6"""
    expected = r"""Return `a * b` for \|a\| \<b>.

```text
a * b
```

**Parameters**

- `a, b` (FloatArray of shape (row_count,)):
  The \*factors\*.
- `**options`

**Examples**

```pycon
>>> multiply(2, 3)
6
```"""
    assert format_docstring(docstring) == expected
