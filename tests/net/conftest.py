import contextlib

import pytest

from tests.support.sharing import Table, town_save


@pytest.fixture
def table(tmp_path):
    with contextlib.closing(Table(town_save(tmp_path))) as table:
        yield table
