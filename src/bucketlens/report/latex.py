"""A table as LaTeX, for the `booktabs` package."""

from bucketlens.report.document import Link, Table

# Braces keep `[` and `*` from being read as options of the line break before them.
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"[": "{[}", "*": "{*}", "\\": r"\textbackslash{}", "~": r"\textasciitilde{}"}
    | {"^": r"\textasciicircum{}", "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"−": "$-$", "≤": r"$\le$", "≥": r"$\ge$", "±": r"$\pm$", "μ": r"$\mu$", "∞": r"$\infty$"}
)


def format_latex(table: Table) -> str:
    def format_row(cells: list[str | Link]) -> str:
        texts = (cell.text if isinstance(cell, Link) else cell for cell in cells)
        return " & ".join(text.translate(_ESCAPES) for text in texts) + r" \\"

    alignment = "".join("r" if is_numeric else "l" for is_numeric in table.numeric)
    lines = [
        f"% {' '.join(table.caption.split())}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        format_row([*table.columns]),
        r"\midrule",
        *map(format_row, table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"
