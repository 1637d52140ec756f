import re

from game.api import Game


def test_the_examples_of_the_guide_run_in_order(pytestconfig, tmp_path, monkeypatch, capsys):
    guide = (pytestconfig.rootpath / "docs/api.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(examples), "docs/api.md", "exec"), {})
    assert 'Station "Angel" cannot be removed while Platform' in capsys.readouterr().out
    assert (tmp_path / "accounts.tsv").exists()


def test_the_guide_names_every_public_member(pytestconfig):
    guide = (pytestconfig.rootpath / "docs/api.md").read_text(encoding="utf-8")
    members = [name for name in dir(Game) if not name.startswith("_") and name != "capture"]
    assert [name for name in members if not re.search(rf"`{name}[`(]", guide)] == []
