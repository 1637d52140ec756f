import numpy as np
import pytest
from PIL import Image

from game.core.errors import Refusal
from game.engine.session import blank_game
from game.formats.save import Capture, summarise, write_save
from game.ui import theme
from game.ui.launch import screenshot
from game.ui.settings import Settings, save_settings
from tests.support.towns import straight_town


@pytest.fixture
def save(tmp_path):
    town = straight_town()
    town.line("AE", trains=2)
    world, path = town.world, tmp_path / "town.sav"
    write_save(
        path,
        Capture(
            summarise(world, blank_game().summary.clock, 0), list(world.entities.values()), world.next_id, {}
        ),
    )
    return path


def test_it_draws_the_railway_and_the_panel_with_no_display(save, tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    save_settings(Settings(theme="light", ui_scale=2))  # which it must ignore
    screenshot(save, tmp_path / "out.png", (1_000, 560), panel="line 1")
    pixels = np.asarray(Image.open(tmp_path / "out.png")).astype(int)
    assert pixels.shape == (560, 1_000, 3)
    assert tuple(pixels[550, 990]) == tuple(theme.DARK.surface.to_bytes(3))
    red_columns = ((pixels[..., 0] > 200) & (pixels[..., 1] < 100)).any(axis=0)
    assert red_columns[: 1_000 - theme.INSPECTOR_WIDTH].sum() > 400


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ({"size": (100_000, 900)}, "8192x8192"),
        ({"view": (95.0, 0.0, 10.0)}, "latitude"),
        ({"view": (50.0, 0.0, float("nan"))}, "zoom"),
        ({"panel": "nonsense"}, "Nothing is called 'nonsense'.*stations"),
    ],
)
def test_bad_options_are_refused_and_the_old_picture_is_kept(save, tmp_path, how, cause):
    out = tmp_path / "out.png"
    out.write_bytes(b"old")
    with pytest.raises(Refusal, match=cause):
        screenshot(save, out, **how)
    assert out.read_bytes() == b"old"
