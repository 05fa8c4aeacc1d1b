"""Write the pages and pictures of the manual that come from the code. Run by `make docs`."""

import inspect
import subprocess
import sys
from annotationlib import Format
from pathlib import Path

import pygraphviz

import bucketlens
from bucketlens.generators.grid import grid
from bucketlens.generators.pedigree import pedigree
from bucketlens.generators.protein import protein
from bucketlens.report.picture import Picture
from bucketlens.study.manifest import read_manifest
from bucketlens.study.stage_files import load

DOCS = Path(__file__).parent
# The methods that are for users. The others serve the package's own layers.
METHODS = {
    "Model": ["from_costs", "from_probabilities", "observe", "score", "tables"],
    "BucketErrors": ["to_frame"],
    "Result": ["to_dict", "to_frame"],
    "Explanation": ["to_dict", "to_frame", "rank_tables"],
    "Estimate": ["to_dict", "to_frame"],
    "PseudoTree": ["node"],
    "Reduction": ["restore"],
    "Picture": ["save"],
}


def format_entry(name, value, level=3):
    text = f"{'#' * level} `{name}`\n\n"
    if not inspect.isclass(value):
        signature = inspect.signature(value, annotation_format=Format.STRING)
        parameters = [
            parameter.replace(annotation=parameter.empty)
            for parameter in signature.parameters.values()
            if parameter.name != "self"
        ]
        call = f"{name}{inspect.Signature(parameters)}"
        text += f"`{call.replace(repr(bucketlens.SearchOptions()), 'SearchOptions()')}`\n\n"
    text += f"{inspect.getdoc(value)}\n\n"
    methods = METHODS.get(name, [])
    return text + "".join(format_entry(f"{name}.{m}", getattr(value, m), 4) for m in methods)


def format_api():
    exports = {name: getattr(bucketlens, name) for name in bucketlens.__all__}
    classes = {name: value for name, value in exports.items() if inspect.isclass(value)}
    others = (Picture, read_manifest, load, grid, pedigree, protein)
    sections = {
        "Functions": {name: value for name, value in exports.items() if name not in classes},
        "Classes": classes,
    }
    text = "# API reference\n\n`make docs` writes this page from the docstrings. "
    text += "[Python](python.md) has examples.\n\n"
    for title, entries in sections.items():
        text += f"## {title}\n\n" + "".join(format_entry(*entry) for entry in entries.items())
    text += "## In submodules\n\n"
    for value in others:
        heading, _, body = format_entry(value.__name__, value).partition("\n\n")
        text += f"{heading}\n\nIn `{value.__module__}`.\n\n{body}"
    return text.rstrip() + "\n"


def draw_rule_graph():
    command = [sys.executable, "-m", "snakemake", "--rulegraph"]
    graph = pygraphviz.AGraph(string=subprocess.check_output(command, cwd=DOCS.parent, text=True))
    graph.tred()  # an edge that a longer path implies only obscures the chain
    graph.graph_attr.update(ranksep=0.2)
    graph.node_attr.update(height=0.3)
    graph.draw(DOCS / "images/rules.svg", format="svg", prog="dot")


if __name__ == "__main__":
    (DOCS / "api.md").write_text(format_api(), "utf-8")
    draw_rule_graph()
