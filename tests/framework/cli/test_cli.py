import io
import json
import sys
from pathlib import Path

import pytest
import yaml

import gingham
from gingham.execution import progress
from support import ROOT, get_shared_path

FAST_OPTIONS = ["--set", "starts=10", "--replicates", "19"]


def test_quickstart_recovers_the_planted_biclusters_with_empty_stderr(python):
    process = python("-m", "gingham", "run", ROOT / "examples/quickstart.yaml", "--out", "out")
    assert (process.returncode, process.stderr) == (0, "")
    run = gingham.load("out")
    parameters = {
        key: value for key, value in run.spec["input"]["generator"].items() if key != "method"
    }
    truth = gingham.datasets.planted_biclusters(**parameters).truth
    assert min(gingham.s1(truth, run["planted"]), gingham.s1(run["planted"], truth)) > 0.95
    assert len(run["noise"]) == 0
    assert "4 of " in process.stdout


def test_gasch_example_finds_the_stress_response(cli):
    get_shared_path("data/bicluster/gasch_2993x173.tsv.gz")
    assert cli("run", ROOT / "examples/gasch.yaml", "--out", "out")[0] == 0
    result = gingham.load("out")["modules"]
    gene_set_lines = get_shared_path("data/bicluster/yeast_go_slim.gmt").read_text().splitlines()
    translation = next(line for line in gene_set_lines if "cytoplasmic translation" in line).split(
        "\t"
    )[2:]
    measured = set(translation) & set(result.submatrix.row_names)
    assert len(measured & set(result[0].row_names)) > 0.8 * len(measured)
    assert (result[0].p_value, result[0].shape[0] < 2993 / 4) == (0.01, True)
    assert len(result) >= 15


def test_options_are_written_to_the_spec(cli, table):
    settings = ["row_threshold=2,2.5", "center=none", "test.alpha=0.1", "log2.offset=100"]
    exit_code, stdout, _ = cli(
        *("bicluster", table, "--method", "isa-median", "--seed", 7, "--prepare", "log2"),
        *(
            "--ignore",
            "c0",
            "--transpose",
            *FAST_OPTIONS,
            *(f"--set={setting}" for setting in settings),
        ),
    )
    spec = yaml.safe_load(Path("results/spec.yaml").read_text())
    analysis = spec["analyses"]["bicluster"]
    assert (exit_code, spec["seed"]) == (0, 7)
    assert "59 rows (c1, c2, ...) x 300 columns" in stdout
    assert analysis["prepare"] == [{"method": "log2", "offset": 100}]
    assert analysis["bicluster"]["row_threshold"] == [2, 2.5]
    assert (analysis["test"]["alpha"], analysis["test"]["replicates"]) == (0.1, 19)


def test_groups_accepts_a_list_or_a_column_name(cli):
    rows = [f"s{i},p{i // 2},{i % 3},{i * i % 7}.5,{i},{5 - i % 4}" for i in range(8)]
    Path("samples.csv").write_text("\n".join(["sample,patient,a,b,c,d", *rows]))
    for groups in ("patient", "a,a,b,b,c,c,d,d"):
        _, stdout, _ = cli(
            "bicluster", "samples.csv", "--transpose", "--groups", groups, *FAST_OPTIONS
        )
        assert "8 columns were averaged into 4 groups" in stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["data.tsv", "--method", "isa-medain"], "did you mean 'isa-median'?"),
        (["data.tsv", "--set", "row_treshold=2"], "did you mean 'row_threshold'?"),
        (["data.tsv", "--set", "starts=-1"], "starts: should be greater than or equal to 1"),
        (["data.tsv", "--set", "starts=r1,r2"], "a list of sets of row names"),
        (["data.tsv", "--replicats", "3"], "--replicates"),
        (["data.tsv", "--set", "starts"], "write KEY=VALUE"),
        (["data.tsv", "--replicates", "5"], "set replicates to at least 19"),
        (["data.tsv", "--ignore", "c61"], "unknown column 'c61'"),
        (["data.tsv", "--backend", "cupy"], "use the numpy backend"),
        (["absent.tsv"], "absent.tsv: No such file or directory; pass the path"),
        (["text.csv"], "row 'h', column 'a' contains 'x', which is not a number; correct it"),
        (["inf.csv"], "row 'h', column 'a' contains inf, and values must be finite"),
        (["empty.csv"], "the file is empty; pass a file"),
        (["flat.csv"], "only 0 rows and 0 columns vary; pass"),
    ],
)
def test_invalid_input_prints_one_error_line_and_creates_no_output_directory(
    cli, table, monkeypatch, arguments, message
):
    monkeypatch.setitem(sys.modules, "cupy", None)
    for name, value in {"text": "x", "inf": "inf", "flat": "1"}.items():
        Path(f"{name}.csv").write_text(f"id,a,b\ng,1,1\nh,{value},1\n")
    Path("empty.csv").touch()
    exit_code, stdout, stderr = cli("bicluster", *arguments)
    assert (exit_code, stdout, stderr.count("\n")) == (1, "", 1)
    assert message in stderr
    assert not Path("results").exists()


def test_check_validates_without_writing_files(cli):
    Path("s.yaml").write_text((ROOT / "examples/quickstart.yaml").read_text())
    exit_code, stdout, _ = cli("check", "s.yaml")
    assert (exit_code, stdout.splitlines()[-1]) == (0, "The spec is ready to run.")
    assert [path.name for path in Path().iterdir()] == ["s.yaml"]


def test_methods_and_schema_describe_the_installation(cli):
    assert all(entry.name in cli("methods")[1] for entry in gingham.methods())
    assert 'center="rows"  ("rows", "none")' in cli("methods", "isa-median")[1]
    assert all(cli("methods", entry.name)[0] == 0 for entry in gingham.methods())
    assert "did you mean 'isa'" in cli("methods", "iza")[2]
    assert json.loads(cli("schema")[1])["required"] == ["analyses"]


def test_help_imports_neither_numpy_nor_pydantic(python):
    process = python("-X", "importtime", "-m", "gingham", "--help")
    assert "bicluster" in process.stdout
    assert "numpy" not in process.stderr
    assert "pydantic" not in process.stderr


@pytest.mark.parametrize("method", ["isa", "isa-median"])
def test_second_run_loads_all_kernels_from_the_cache(python, table, method):
    command = ["-m", "gingham", "bicluster", table, "--method", method, *FAST_OPTIONS]
    python(*command)
    log = python(*command, NUMBA_DEBUG_CACHE="1").stdout
    assert "data loaded" in log
    assert "data saved" not in log


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_bar_is_shown_only_on_a_terminal(monkeypatch, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "_PROGRESS_DELAY_SECONDS", -1)
    with progress.show_terminal_progress("Searching", 10) as advance_progress:
        advance_progress(3)
    assert ("3/10" in stream.getvalue()) == is_terminal
