import json
import os
import pty
import signal
import subprocess
import sys
import time

import pytest
from core.oracles import create_random_grid

from bucketlens.formats.results import read_result
from bucketlens.formats.writing import write_uai
from bucketlens.solver.warm_up import warm_up


@pytest.fixture
def intractable_case(tmp_path):
    """A model too wide to solve exactly, and the command that solves it."""
    warm_up()
    model = create_random_grid(0, 70, 6, 0)
    write_uai(model, tmp_path / "wide.uai")
    command = [sys.executable, "-m", "bucketlens", "solve", tmp_path / "wide.uai", "--json"]
    return model, [*command, "--time-limit", "60", "--memory", "500M"]


def test_sigint_returns_the_incumbent(tmp_path, intractable_case):
    model, command = intractable_case
    output = tmp_path / "wide.MPE"
    with subprocess.Popen([*command, "-o", output], stdout=-1, stderr=-1, text=True) as process:
        while not output.exists() and process.poll() is None:
            time.sleep(0.02)
        early_cost = model.score(read_result(output, model))
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate()
    result = json.loads(stdout)
    assert (process.returncode, result["status"], stderr) == (130, "interrupted", "")
    assert read_result(output, model).tolist() == result["assignment"]
    assert result["cost"] == pytest.approx(model.score(result["assignment"]))
    assert result["lower_bound"] < result["cost"] <= early_cost + 1e-9


@pytest.mark.parametrize(("limit", "status", "code"), [(0, "timeout", 0), (99, "interrupted", 130)])
def test_blocked_read_is_aborted(tmp_path, limit, status, code):
    warm_up()
    os.mkfifo(pipe := tmp_path / "slow.uai")
    (output := tmp_path / "slow.MPE").write_text("an earlier result")
    command = [sys.executable, "-m", "bucketlens", "solve", pipe, "--json", "-o", output]
    with (
        subprocess.Popen([*command, f"--time-limit={limit}"], stdout=-1, stderr=-1) as process,
        pipe.open("w"),
    ):
        if status == "interrupted":
            process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate(timeout=60)
    result = json.loads(stdout)
    assert (process.returncode, result["status"], result["cost"]) == (code, status, None)
    assert b"slow.uai: stopped while still reading" in stderr
    assert output.read_text() == "an earlier result"


@pytest.mark.parametrize("interface", ["command", "API"])
def test_a_terminal_shows_both_bounds(intractable_case, tmp_path, interface):
    code = (
        "import bucketlens as b, json, signal, sys;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"  # a background shell ignores it
        "result = b.solve(b.read(sys.argv[1]), time_limit=60)"
    )
    api = [sys.executable, "-c", f"{code}; print(json.dumps(result.to_dict()))"]
    command = intractable_case[1] if interface == "command" else [*api, tmp_path / "wide.uai"]
    master_fd, slave_fd = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, stdout=-1, stderr=slave_fd, env=environment) as process:
        os.close(slave_fd)
        terminal_output = b""
        while b"lower bound" not in terminal_output:
            terminal_output += os.read(master_fd, 4096)
        process.send_signal(signal.SIGINT)
        stdout, _ = process.communicate()
    os.close(master_fd)
    assert b"best cost" in terminal_output
    assert json.loads(stdout)["status"] == "interrupted"


def test_sigint_in_a_kernel_that_returns_arrays_is_an_ordinary_exception():
    script = """
import os, signal, threading
import bucketlens as bl
from bucketlens.generators.grid import grid
from bucketlens.simplify.pipeline import simplify_model
signal.signal(signal.SIGINT, signal.default_int_handler)
model = grid(side=60)
tree = bl.pseudo_tree(model, bl.find_ordering(model, tries=1))
for run_stage in [lambda: bl.plan_partition(model, tree, 20), lambda: simplify_model(model)] * 20:
    run_stage()
    try:
        threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()
        while True:
            run_stage()
    except KeyboardInterrupt:
        print("interrupted")
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=200)
    assert output.split() == ["interrupted"] * 40


def test_sigint_ends_a_batch_with_the_models_that_have_started(tmp_path, intractable_case):
    _, command = intractable_case
    (tmp_path / "tiny.uai").write_text("MARKOV 1 2 1 1 0 2 0.1 0.2")
    (tmp_path / "wide.uai.evid").write_text("1 0 0")
    command[4:5] = [tmp_path / "tiny.uai", command[4], command[4]]
    with subprocess.Popen(command, stdout=-1, stderr=-1, text=True) as process:
        assert "using the evidence" in process.stderr.readline()  # the second model has started
        process.send_signal(signal.SIGINT)
        statuses = [json.loads(line)["status"] for line in process.stdout]
    assert (process.returncode, statuses) == (130, ["optimal", "interrupted"])
