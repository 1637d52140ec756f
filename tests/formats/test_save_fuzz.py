import subprocess
import sys

from tests.support.kills import kill_while_saving


def test_an_altered_save_is_refused_or_runs_under_a_cap_on_memory_and_time(pytestconfig):
    command = [sys.executable, "-m", "tests.support.save_fuzzer", "0", "80"]
    fuzzed = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert fuzzed.returncode == 0, fuzzed.stdout[-200:] + fuzzed.stderr
    _, accepted, _, refused = fuzzed.stdout.splitlines()[-1].split()
    assert int(accepted) > 10 and int(refused) > 10


def test_a_kill_during_saving_leaves_the_last_whole_save(tmp_path):
    kill_while_saving(tmp_path, kills=5)  # it asserts after each kill
