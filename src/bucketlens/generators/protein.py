"""Side-chain placement: assign a rotamer to each residue of a folded protein backbone."""

from itertools import combinations

import numpy as np

from bucketlens.model.model import Model
from bucketlens.runtime.arrays import Floats

_ROTAMER_COUNTS = (3, 9, 9, 18, 27, 36)
_BOND_LENGTH, _SIDE_CHAIN_LENGTH, _CONTACT_DISTANCE = 3.8, 2.4, 4.0  # in ångströms
_STIFFNESS = 1.0  # energy per square ångström of overlap
_RESIDUE_VOLUME = 125.0  # in cubic ångströms


def protein(*, residues: int, cutoff: float = 7.5, seed: int = 0) -> Model:
    """Generate a pairwise side-chain placement model with entries exp(-energy).

    The model has `residues` variables, with 3 to 36 rotamers each. A rotamer determines the
    position of the side chain's tip. Each pair of residues closer than `cutoff` ångströms has a
    table that penalises overlapping tips. `seed` initialises the random number generator.

    Returns a probabilistic `Model`.
    """
    rng = np.random.default_rng(seed)
    backbone = _generate_backbone(residues, rng)
    tips = [
        position + _SIDE_CHAIN_LENGTH * _sample_directions(int(rng.choice(_ROTAMER_COUNTS)), rng)
        for position in backbone
    ]
    tables = [
        ([k], _to_probabilities(rng.exponential(0.5, len(tip)))) for k, tip in enumerate(tips)
    ]
    for a, b in combinations(range(residues), 2):
        if np.linalg.norm(backbone[a] - backbone[b]) < cutoff:
            overlap = _CONTACT_DISTANCE - np.linalg.norm(tips[a][:, None] - tips[b], axis=2)
            tables.append(([a, b], _to_probabilities(_STIFFNESS * np.maximum(overlap, 0) ** 2)))
    return Model.from_probabilities([len(tip) for tip in tips], tables, name="generated-protein")


def _generate_backbone(residues: int, rng: np.random.Generator) -> Floats:
    """Generate a self-avoiding walk of `residues` points in a sphere of protein density."""
    radius = (3 * residues * _RESIDUE_VOLUME / (4 * np.pi)) ** (1 / 3)
    chain = np.zeros((residues, 3))
    for k in range(1, residues):
        candidates = chain[k - 1] + _BOND_LENGTH * _sample_directions(30, rng)
        clearance = np.linalg.norm(candidates[:, None] - chain[: max(1, k - 1)], axis=2).min(axis=1)
        excess_radius = np.maximum(0, np.linalg.norm(candidates, axis=1) - radius)
        chain[k] = candidates[np.argmax(np.round(np.minimum(clearance, 5.0) - excess_radius, 6))]
    return chain


def _sample_directions(count: int, rng: np.random.Generator) -> Floats:
    vectors = rng.normal(size=(count, 3))
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def _to_probabilities(energies: Floats) -> Floats:
    """Return exp(-`energies`) to 3 decimals, so that severe overlaps have probability 0."""
    return np.exp(-energies).round(3)
