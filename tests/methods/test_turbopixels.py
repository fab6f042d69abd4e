import numpy as np
import pytest
from scipy import ndimage

from superbench import evaluate, segment
from superbench.methods.turbopixels import evolve
from superbench.methods.turbopixels.level_set import BAND, advance, reset_and_extend, smoothed_by_curvature
from superbench.methods.turbopixels.thinning import grown, without_curves

YS, XS = np.indices((61, 61), np.float32)
RADII = np.hypot(YS - 30, XS - 30)


def seeded(*seeds):
    owners = np.full(RADII.shape, -1, np.int32)
    owners[tuple(np.transpose(seeds))] = range(len(seeds))
    return owners


def slow_step(psi, speeds, y, x):
    patch = psi[y - 1 : y + 2, x - 1 : x + 2].astype(float)
    dy, dx = (patch[2, 1] - patch[0, 1]) / 2, (patch[1, 2] - patch[1, 0]) / 2
    dyy, dxx = np.diff(patch[:, 1], 2)[0], np.diff(patch[1], 2)[0]
    dxy = (patch[0, 0] + patch[2, 2] - patch[0, 2] - patch[2, 0]) / 4
    norm, (phi, phi_y, phi_x) = np.hypot(dy, dx), speeds[:, y, x]
    kappa = np.clip((dxx * dy**2 - 2 * dx * dy * dxy + dyy * dx**2) / norm**3, -1, 1)
    speed = np.clip(phi * (1 - 0.3 * kappa) - max(0, (dy * phi_y + dx * phi_x) / norm), -1, 1)
    upwind = np.min if speed > 0 else np.max
    slope = np.hypot(patch[1, 1] - upwind(patch[:, 1]), patch[1, 1] - upwind(patch[1]))
    return patch[1, 1] - 0.5 * speed * slope


def test_a_step_follows_the_level_set_equation():
    psi, *speeds = np.random.default_rng(0).standard_normal((4, 12, 25), np.float32)
    speeds, moved = np.array(speeds), np.empty_like(psi)
    advance(psi, speeds, 0.3, 1.0, moved)
    expected = [[slow_step(psi, speeds, y, x) for x in range(1, 24)] for y in range(1, 11)]
    np.testing.assert_allclose(moved[1:-1, 1:-1], expected, atol=1e-4)


def test_a_reset_gives_distances_and_the_values_at_the_front():
    psi, fields = (RADII**2 - 15.3**2) / 7, np.stack([RADII, YS, XS])
    speeds = np.zeros_like(fields)
    reset_and_extend(psi, fields, speeds)
    near = abs(RADII - 15.3) < BAND - 1.5
    np.testing.assert_allclose(psi[near], RADII[near] - 15.3, atol=0.3)
    np.testing.assert_allclose(speeds[0, near], 15.3, atol=0.3)
    np.testing.assert_allclose(speeds[1, near], 30 + (YS[near] - 30) * 15.3 / RADII[near], atol=1.5)
    assert not speeds[:, abs(RADII - 15.3) > BAND].any()


def test_smoothing_keeps_straight_edges_and_shrinks_specks():
    grey = np.where(XS < 30, np.float32(0), np.float32(100))
    assert (smoothed_by_curvature(grey, 10, 0.1) == grey).all()
    grey[10:12, 10:12] = 100
    assert smoothed_by_curvature(grey, 10, 0.1)[10, 10] < 80


@pytest.mark.parametrize("speed", [0.5, 1])
def test_a_seed_grows_into_a_disc_at_the_given_speed(speed):
    claimed = evolve(np.full_like(RADII, speed), seeded((30, 30)), curvature=0, steps=42)
    assert claimed[21 * speed - 2 > RADII].all() and not claimed[21 * speed + 1 < RADII].any()


def test_curvature_slows_a_convex_front():
    plain, curved = (evolve(np.ones_like(RADII), seeded((30, 30)), weight, 42).sum() for weight in (0, 1))
    assert curved < 0.95 * plain


def test_an_edge_holds_the_front():
    phi = 1 - np.exp(-(((RADII - 12) / 3) ** 4))
    claimed = evolve(phi, seeded((30, 30)), curvature=0.3, steps=120)
    assert claimed[RADII < 8].all() and not claimed[RADII > 14].any()


def test_fronts_meet_and_never_fuse():
    owners = seeded((10, 10), (14, 45), (40, 30), (50, 52), (43, 33))
    claimed = evolve(np.ones_like(RADII), owners, curvature=0.3, steps=200)
    regions, count = ndimage.label(claimed)
    assert count == 5 and claimed[1:-1, 1:-1].mean() > 0.9
    assert len(set(zip(regions[claimed], owners[claimed], strict=True))) == 5


@pytest.mark.parametrize("seed", range(3))
def test_thinning_in_any_order_leaves_only_thin_separating_curves(seed):
    owners = seeded((5, 5), (20, 40), (45, 10), (50, 50))
    claimed = grown(owners >= 0, owners, np.random.default_rng(seed).random(RADII.shape, np.float32), 1.0)
    regions, count = ndimage.label(claimed)
    assert count == len(set(zip(regions[claimed], owners[claimed], strict=True))) == 4
    assert not ndimage.binary_erosion(~claimed[1:-1, 1:-1], np.ones((3, 3))).any()


def test_curve_pixels_join_the_nearest_colour():
    labels = np.array([[0, -1, 1], [0, -1, 1]], np.int32)
    image = np.array([[0, 10, 200], [0, 190, 200]], np.uint8)[..., None].repeat(3, axis=2)
    assert without_curves(labels, image).tolist() == [[0, 0, 1], [0, 1, 1]]


def test_superpixels_follow_a_disc():
    disc = RADII < 19
    scores = evaluate(segment((60 + 120 * disc).astype(np.uint8), "turbopixels", k=25), disc)
    assert scores["n"] == 25 and scores["ASA"] > 0.99
