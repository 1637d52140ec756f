"""Keeps the tests away from the player's own files, and makes a skip fail the run under CI."""

import os

import pytest


@pytest.fixture(autouse=True, scope="session")
def _session_home(tmp_path_factory):
    """For fixtures that outlive one test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("THROUGHLINE_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """The player's data folder, new for each test. Compiled kernels stay in the shared cache."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("THROUGHLINE_HOME", str(folder))
    return folder


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nCI allows no skipped test.", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
