import re
import subprocess
import sys

from tests.support.fuzzing.targets import TARGETS
from tests.support.kills import kill_while_saving


def test_damaged_input_is_refused_or_runs_under_a_cap_on_memory_and_time(pytestconfig):
    command = [sys.executable, "-m", "scripts.fuzz", "--count", "30"]
    fuzzed = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert fuzzed.returncode == 0, fuzzed.stdout + fuzzed.stderr[-3_000:]
    both_ways = re.findall(r"^(\w+) [1-9]\d* accepted [1-9]\d* refused", fuzzed.stdout, re.MULTILINE)
    assert both_ways == list(TARGETS), "a target tests little unless it meets both outcomes"


def test_a_kill_during_saving_leaves_the_last_whole_save(tmp_path):
    kill_while_saving(tmp_path, kills=5)  # it asserts after each kill
