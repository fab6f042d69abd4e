"""PFS: a particle filter over groups of cluster centres. Equation numbers are the paper's."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from superbench.kernels.colour import lab_planes
from superbench.kernels.connectivity import absorb_small
from superbench.kernels.threads import over_range
from superbench.methods.base import Method, Regularity
from superbench.methods.parameters import Parameter, Reducing
from superbench.methods.pfs.density import dense_particles
from superbench.methods.pfs.particles import finish_assignment, mean_distances, perturbations
from superbench.methods.shared.centres import assign, padded, unpadded_labels
from superbench.methods.shared.seeds import cell_borders, grid_shape, grid_spacing

PATIENCE = 3  # The search is random, so one round without a gain is not convergence.


@dataclass(frozen=True)
class Group:
    """One particle for each superpixel, with the costs of the clustering that they give."""

    centres: np.ndarray
    costs: np.ndarray  # Each cluster's mean distance.
    energy: float


class ParticleFilter:
    """The steps of Algorithm 1 on one image."""

    def __init__(self, lab: np.ndarray, k: int, omega: float, seed: int) -> None:
        self.lab = padded(lab)
        self.shape = lab.shape[1:]
        rows, columns = grid_shape(self.shape, k)
        self.ys, self.xs = cell_borders(self.shape[0], rows), cell_borders(self.shape[1], columns)
        spacing = grid_spacing(self.shape, k)
        self.reach = math.ceil(spacing)
        self.weight = np.float32(omega / spacing)
        self.labels, self.distances = np.zeros_like(self.lab[:2])
        self.random = np.random.default_rng(seed)

    def evaluate(self, centres: np.ndarray) -> Group:
        """Assign all pixels to the centres, for the energy (3). The clustering stays in `labels`."""
        lab, labels, distances = self.lab, self.labels, self.distances
        assign(lab, centres, self.reach, self.weight, labels, distances)
        by_row, costs = np.argsort(centres[:, 3], kind="stable"), np.empty(len(centres), np.float32)
        energy = finish_assignment(lab, centres, by_row, self.weight, labels, distances)
        over_range(mean_distances, len(centres), lab, centres, self.reach, labels, distances, costs)
        return Group(centres, costs, energy)

    def cross(self, groups: list[Group]) -> Group:
        """(11): for each superpixel, the particle whose cluster is tightest."""
        tightest = np.argmin([group.costs for group in groups], axis=0)
        candidates = np.stack([group.centres for group in groups])
        return self.evaluate(candidates[tightest, np.arange(len(tightest))])

    def move(self, group: Group, best: Group) -> np.ndarray:
        """(7): each particle goes up to twice the way to the best group's, but stays in the image."""
        shares = 2 * self.random.random((len(group.centres), 1), np.float32)
        centres = group.centres + shares * (best.centres - group.centres)
        centres[:, 3:] = centres[:, 3:].clip(0, np.subtract(self.shape, 1))
        return centres

    def perturb(self, centres: np.ndarray) -> Group:
        """(9) and (10): shift each particle toward where most of its cluster's pixels lie."""
        steps = np.empty_like(centres)
        assign(self.lab, centres, self.reach, self.weight, self.labels, self.distances)
        over_range(perturbations, len(centres), self.lab, centres, self.reach, self.labels, steps)
        return self.evaluate(centres + self.random.random(centres.shape, np.float32) * steps)

    def rounds(self, particles: int, alpha: float) -> Iterator[Group]:
        """The best group at the start and after each round, without end."""
        start = dense_particles(self.lab, self.ys, self.xs, particles, self.weight, alpha)
        groups = [self.evaluate(centres) for centres in start]
        while True:
            groups.sort(key=_energy)
            best, *others = groups
            yield best
            if others:
                best = min(best, self.cross(groups), key=_energy)
            best = min(best, self.perturb(best.centres), key=_energy)
            groups = [best, *(self.perturb(self.move(group, best)) for group in others)]


def _energy(group: Group) -> float:
    return group.energy


def _segment(
    lab: np.ndarray,
    k: int,
    omega: float,
    particles: int,
    alpha: float,
    iterations: int,
    tolerance: float,
    seed: int,
) -> np.ndarray:
    search, energies = ParticleFilter(lab, k, omega, seed), []
    for best in islice(search.rounds(particles, alpha), iterations + 1):
        energies.append(best.energy)
        if len(energies) > PATIENCE and energies[-1 - PATIENCE] - best.energy <= tolerance * best.energy:
            break
    search.evaluate(best.centres)
    labels = unpadded_labels(search.labels)
    return absorb_small(labels, labels.size // (4 * k))


METHOD = Method(
    title="PFS",
    prepare=lab_planes,
    segment=_segment,
    parameters={
        "omega": Parameter(
            1.75, "ω: the weight of squared spatial distance, times the grid step.", positive=True
        ),
        "particles": Parameter(5, "R: the particles for each superpixel.", minimum=1, maximum=64),
        "alpha": Parameter(
            0.7, "α: the weight of density against distance among the first particles.", maximum=1
        ),
        "iterations": Parameter(10, "T: the most rounds.", maximum=1000),
        "tolerance": Parameter(
            1e-4, f"Stop when {PATIENCE} rounds lower the energy by no more than this share.", maximum=1
        ),
        "seed": Parameter(0, "The seed of the random steps.", maximum=2**32 - 1),
        "reduce": Reducing(),
    },
    regularity=Regularity("omega", 1),
    differences="Taken literally, the paper does not reach its own figures. Our readings: the spatial weight "
    "is ω/S for a grid step S. The energy sums distances, not their squares, and a pixel outside every "
    "window goes to its nearest centre. Densities come from at most 8 × 8 pixels of each grid cell, with d_c "
    "half of their largest distance. The association rule scales density and distance to 0–1, and measures "
    "the distance to the nearest particle already chosen. Perturbation moves each coordinate toward the mean "
    "of the side that holds more of the cluster's pixels. The best group is perturbed too, before the others "
    "move toward it, so that R = 1 can improve. Crossover compares mean distances. The best group changes "
    f"only when its energy falls. The search stops after T rounds, or after {PATIENCE} without a gain. "
    "SLIC's clean-up makes the superpixels connected.",
    version=2,
)
