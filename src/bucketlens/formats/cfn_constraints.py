"""CFN functions that have a `type` and `params` in place of a table."""

from collections.abc import Sequence

import numpy as np

from bucketlens.formats.cfn_sections import Fields, Section
from bucketlens.formats.constraints import PARAMETER_NAMES, Constraint
from bucketlens.formats.source import quote_text
from bucketlens.runtime.arrays import Ints


def read_constraint(
    function: Section,
    fields: Fields,
    scope: list[int],
    labels: Sequence[Sequence[str]],
    domains: Ints,
) -> Constraint:
    keyword = str(fields["type"]).lower()
    section = function.get_subsection(fields["params"], f"{function.title}: its params")
    parameters, value_ids = _read_parameters(section, keyword), None
    # toulbar2 compares labels in `alldiff`, and indices in every other constraint.
    if keyword == "alldiff" and len({labels[variable] for variable in scope}) > 1:
        if parameters:
            raise function.make_error(
                "the constraint 'alldiff': exceptedvalues are indices, so all its variables "
                "must have the same labels"
            )
        ids: dict[str, int] = {}
        value_ids = np.array(
            [
                ids.setdefault(label, len(ids))
                for variable in scope
                for label in labels[variable] or map("v{}".format, range(domains[variable]))
            ]
        )
    return Constraint(
        keyword, parameters, np.array(scope, np.int64), function.make_error, value_ids
    )


def _read_parameters(section: Section, keyword: str) -> list[str]:
    names = PARAMETER_NAMES[keyword] or ("exceptedvalues",)
    if keyword != "alldiff":
        tokens = section.get_tokens(section.group, "they")
        if not tokens or tokens[0].lower() not in names:  # without tags
            return tokens
    fields = section.parse_fields(*PARAMETER_NAMES[keyword])
    for name in sorted(fields.keys() - set(names)):
        raise section.make_error(f"{quote_text(name)} is not supported in {keyword!r}")
    if keyword == "alldiff":
        return section.get_tokens(fields[names[0]], names[0]) if fields else []
    return [str(fields[name]) for name in names]
