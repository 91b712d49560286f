import inspect
import re
from pathlib import Path

import pytest
import yaml

DOCUMENTED_API = Path(__file__).with_name("documented_api.yaml")


def has_attribute(owner, name):
    """Return whether `owner` has `name`, counting dataclass fields and annotated attributes."""
    classes = owner.__mro__ if inspect.isclass(owner) else ()
    return hasattr(owner, name) or any(name in inspect.get_annotations(cls) for cls in classes)


def is_compatible(function, parameter_list):
    """Return whether `function` accepts the parameters in `parameter_list`, such as "a, *, b"."""
    if parameter_list == "...":
        return callable(function)
    positional_text, _, keyword_text = parameter_list.partition("*")
    positional_names = re.findall(r"\w+", positional_text)
    keyword_names = re.findall(r"\w+", keyword_text)
    parameters = dict(inspect.signature(function).parameters)
    parameters.pop("self", None)
    signature = inspect.Signature(list(parameters.values()))
    try:
        signature.bind(*positional_names, **dict.fromkeys(keyword_names))
    except TypeError:
        return False
    has_same_order = list(parameters)[: len(positional_names)] == positional_names
    return has_same_order and parameters.keys() >= set(keyword_names)


@pytest.fixture(scope="session")
def find_violations():
    """A function that returns the `declarations` of documented_api.yaml that `owner` violates."""

    def satisfies_declaration(owner, declaration):
        name, parameter_list = re.fullmatch(r"(\w+)(?:\((.*)\))?", declaration).groups()
        if not has_attribute(owner, name):
            return False
        return parameter_list is None or is_compatible(getattr(owner, name), parameter_list)

    def find_violations(owner, declarations):
        return [entry for entry in declarations if not satisfies_declaration(owner, entry)]

    return find_violations


@pytest.fixture(scope="session")
def check_instance(find_violations):
    """A function that asserts that `instance` has the documented attributes of `type_name`."""
    declarations = yaml.safe_load(DOCUMENTED_API.read_text("utf-8"))["instances"]

    def check_instance(instance, type_name):
        assert find_violations(instance, declarations[type_name]) == []

    return check_instance
