"""Specs of the three analysis types, and helpers that run them and compare their results."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

ANALYSES = {
    "biclusters": {
        "input": {"generator": {"method": "planted-biclusters", "rows": 2000, "columns": 150}},
        "bicluster": "isa",
    },
    "band": {
        "input": {"generator": {"method": "planted-band", "rows": 700, "columns": 600}},
        "band": "multistart",
    },
    "panel": {
        "input": {
            "generator": {"method": "planted-markers", "features": 5000, "effect": 2},
            "labels": "class",
        },
        "select": "svm-rfe",
    },
}


def write_spec(directory, analyses):
    """Write a JSON spec of `analyses`, a dict by analysis name, and return its path."""
    path = Path(directory, f"{'-'.join(analyses)}.json")
    path.write_text(json.dumps({"analyses": analyses}))
    return path


def start_run(spec_path, output_directory, *options):
    """Start `gingham run` in a subprocess, and return its `Popen`."""
    arguments = "run", spec_path, "--out", output_directory, *options
    command = [sys.executable, "-m", "gingham", *arguments]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def wait_for_run(process):
    """Return the standard error of `process` after it exits, or raise if it failed."""
    stderr = process.communicate()[1]
    if process.returncode:
        raise RuntimeError(stderr)
    return stderr


def read_result_json(directory):
    """Return the parsed result.json of a result directory."""
    return json.loads(Path(directory, "result.json").read_bytes())


def read_reproducible_content(directory):
    """Return what two runs of one spec must share: all files, except provenance and the report."""
    content = {"analyses": read_result_json(directory)["analyses"]}
    for path in filter(Path.is_file, Path(directory).rglob("*")):
        if path.suffix == ".npz":
            with np.load(path) as arrays:
                content[path.name] = {name: array.tobytes() for name, array in arrays.items()}
        elif path.name == "report.html":  # It has a timestamp, so only its presence counts.
            content[path.name] = True
        elif path.name != "result.json":
            content[path.name] = path.read_bytes()
    return content
