"""The generated models of the default study, and the large pedigrees of the anytime study."""

from functools import partial
from pathlib import Path

from bucketlens.formats.writing import write_uai
from bucketlens.generators.grid import grid
from bucketlens.generators.pedigree import pedigree
from bucketlens.generators.protein import protein
from bucketlens.model.model import Model

_GENERATORS: tuple[partial[Model], ...] = (
    partial(pedigree, couples=6, loci=4, seed=2),
    partial(grid, side=19, deterministic=0.75, seed=3),
    partial(protein, residues=45, seed=1),
)


# About 5,870 variables each.
_LINKAGE_GENERATORS: tuple[partial[Model], ...] = (
    partial(pedigree, couples=5, loci=98, seed=1),
    partial(pedigree, couples=6, loci=86, seed=3),
    partial(pedigree, couples=7, loci=73, seed=5),
)


def write_instances(output_directory: Path, *, linkage: bool = False) -> list[Path]:
    """Write the generated models to `output_directory` as UAI files, and return their paths.

    With `linkage`, write the large pedigrees instead. Raises `InputError` if a file cannot be
    written.
    """
    paths = []
    for number, generate_model in enumerate(_LINKAGE_GENERATORS if linkage else _GENERATORS, 1):
        model = generate_model()
        arguments = ", ".join(f"{key}={value}" for key, value in generate_model.keywords.items())
        call = f"{generate_model.func.__name__}({arguments})"
        name = f"generated-linkage-{number}.uai.xz" if linkage else f"{model.name}.uai"
        paths.append(output_directory / name)
        write_uai(model, paths[-1], comment=f"Generated, not real data: bucketlens {call}")
    return paths
