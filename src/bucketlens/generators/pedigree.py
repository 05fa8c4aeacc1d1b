"""Genetic linkage networks: allele inheritance in a family, with recombination between loci."""

import numpy as np
from numpy.typing import ArrayLike

from bucketlens.model.model import Model

Parents = tuple[int, int] | None  # father and mother; None for a founder


def pedigree(
    *, couples: int, loci: int, alleles: int = 3, typed: float = 0.6, seed: int = 0
) -> Model:
    """Generate a linkage network whose MPE is the most probable haplotypes of a family.

    The family has `couples` couples, each with two or three children. Each person has a paternal
    and a maternal allele variable, with `alleles` values, at each of `loci` loci. A selector
    variable determines which of a parent's two alleles is inherited, and differs from the previous
    locus's selector only by recombination. `typed` is the probability that a person's genotype at a
    locus is observed. `seed` initialises the random number generator.

    Returns a probabilistic `Model`. It is feasible, because the observed genotypes are sampled from
    the network itself.
    """
    rng = np.random.default_rng(seed)
    family = _generate_family(couples, rng)
    domains: list[int] = []
    simulated_values: list[int] = []
    tables: list[tuple[list[int], ArrayLike]] = []

    def add_variable(parents: list[int], table: np.ndarray) -> int:
        """Add a variable with `parents` and the conditional `table`, and sample its value."""
        weights = table[tuple(simulated_values[parent] for parent in parents)]
        simulated_values.append(int(rng.choice(len(weights), p=weights / weights.sum())))
        tables.append(([*parents, len(domains)], table))
        domains.append(len(weights))
        return len(domains) - 1

    # inheritance[paternal, maternal, selector, child] is 1 if child equals the selected allele.
    identity = np.eye(alleles)
    inheritance = np.stack(np.broadcast_arrays(identity[:, None], identity[None]), axis=2)
    selectors: dict[tuple[int, int], int] = {}
    for _ in range(loci):
        weights = 0.2 + rng.random(alleles)
        frequencies = np.round(weights / weights.sum(), 4)
        rate = round(rng.uniform(0.04, 0.2), 3)
        crossover = np.array([[1 - rate, rate], [rate, 1 - rate]])
        allele_variables: list[list[int]] = []
        for person, parents in enumerate(family):
            pair = [] if parents else [add_variable([], frequencies), add_variable([], frequencies)]
            for parent in parents or ():
                previous_selector = selectors.get((person, parent))
                selector = (
                    add_variable([], np.full(2, 0.5))
                    if previous_selector is None
                    else add_variable([previous_selector], crossover)
                )
                selectors[person, parent] = selector
                pair.append(add_variable([*allele_variables[parent], selector], inheritance))
            allele_variables.append(pair)
            if rng.random() < typed:  # a genotype is an unordered pair of alleles
                genotype = np.outer(
                    identity[simulated_values[pair[0]]], identity[simulated_values[pair[1]]]
                )
                tables.append((pair, np.maximum(genotype, genotype.T)))
    return Model.from_probabilities(domains, tables, name="generated-pedigree")


def _generate_family(couples: int, rng: np.random.Generator) -> list[Parents]:
    """Return each person's parents, in topological order. Related spouses create cycles."""
    family: list[Parents] = [None]
    unmarried = [0]
    for _ in range(couples):
        person = unmarried.pop(int(rng.integers(min(len(unmarried), 3))))
        relatives = [other for other in unmarried if family[other] != family[person]]
        if relatives and rng.random() < 0.4:
            unmarried.remove(spouse := relatives[0])
        else:
            spouse = len(family)
            family.append(None)
        for _ in range(rng.integers(2, 4)):
            unmarried.append(len(family))
            family.append((person, spouse))
    return family
