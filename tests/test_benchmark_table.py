from benchmarks.targets import with_rows

PAGE = "Before\n<!-- targets -->\n<!-- end of targets -->\nAfter\n"


def test_a_run_replaces_its_own_rows_and_keeps_the_others_in_order():
    page = with_rows(PAGE, "saves", ["| `saves` | old |", "| `saves` | older |"])
    page = with_rows(page, "city", ["| `city` | kept |"])
    lines = with_rows(page, "saves", ["| `saves` | new |"]).splitlines()
    assert lines[:2] == ["Before", "<!-- targets -->"]
    assert lines[4:] == ["| `city` | kept |", "| `saves` | new |", "<!-- end of targets -->", "After"]
