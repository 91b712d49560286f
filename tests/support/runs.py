"""A small spec for each analysis type, and the output that must be equal between two runs."""

import json
from pathlib import Path

ANALYSES = {
    "blocks": {
        "input": {"generator": {"method": "planted-biclusters", "rows": 300, "blocks": 2}},
        "bicluster": {"method": "isa", "starts": 8},
        "test": {"replicates": 19},
    },
    "band": {
        "input": {"generator": {"method": "planted-band", "rows": 40, "columns": 30, "width": 0.3}},
        "band": "bpm",
        "test": {"replicates": 99},
    },
    "panel": {
        "input": {"generator": {"method": "planted-markers", "features": 60}, "labels": "class"},
        "select": "anova",
        "test": {"replicates": 19},
    },
}


def create_spec(*names, **overrides):
    """Return a spec with the named entries of `ANALYSES`, or with all of them."""
    analyses = {name: ANALYSES[name] for name in names or ANALYSES}
    return {"analyses": analyses, "report": False} | overrides


def read_output(directory):
    """Return the content of an output directory, without times and machine details."""
    files = {path.name: path.read_bytes() for path in Path(directory).iterdir()}
    result = json.loads(files.pop("result.json"))
    return {name: data for name, data in files.items() if not name.endswith(".npz")} | {
        "analyses": result["analyses"],
        "inputs": result["provenance"]["inputs"],
    }
