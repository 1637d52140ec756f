import pytest

from game.geo.projection import WORLD_WIDTH
from game.render.camera import Box, Camera


def come_to_rest(camera):
    for _ in range(600):
        camera.advance(1 / 60)
    assert not camera.moving


@pytest.mark.parametrize("scale", [1.0, 1.5, 2.0])
def test_a_zoom_shows_the_same_ground_at_any_scale(scale):
    plain = Camera(1e6, 5e6, 14)
    scaled = Camera(1e6, 5e6, 14, round(1280 * scale), round(720 * scale), scale)
    assert scaled.box() == pytest.approx(plain.box())
    assert scaled.to_screen(*scaled.from_screen(1200, 700)) == pytest.approx((1200, 700))


def test_zooming_eases_and_keeps_the_place_under_the_cursor():
    camera = Camera(1e6, 5e6, 10)
    held = camera.from_screen(100, 600)
    camera.zoom_by(2, (100, 600))
    camera.advance(1 / 60)
    assert 10 < camera.zoom < 11
    come_to_rest(camera)
    assert camera.zoom == 12
    assert camera.to_screen(*held) == pytest.approx((100, 600), abs=1e-3)


def test_a_flight_takes_the_short_way_across_longitude_180():
    camera = Camera(0.49 * WORLD_WIDTH, 0, 12)
    camera.fly_to(-0.49 * WORLD_WIDTH, 1e5, 13)
    while camera.moving:
        camera.advance(1 / 60)
        assert abs(camera.x) > 0.489 * WORLD_WIDTH
    assert (camera.x, camera.y, camera.zoom) == pytest.approx((-0.49 * WORLD_WIDTH, 1e5, 13))


def test_the_view_never_leaves_the_earth():
    camera = Camera(zoom=4)
    camera.pan(0, 1e6)
    camera.zoom_by(-20)
    come_to_rest(camera)
    box = camera.box()
    assert box.north <= WORLD_WIDTH / 2 + 1 and box.east - box.west <= WORLD_WIDTH + 1


def test_the_view_of_a_box_holds_it():
    camera, box = Camera(), Box(1e6, 5e6, 1.02e6, 5.05e6)
    camera.jump_to(*camera.view_of(box))
    assert camera.box().holds(box.west, box.south) and camera.box().holds(box.east, box.north)
