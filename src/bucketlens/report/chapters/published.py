"""Each published figure and claim beside ours."""

import math
from collections.abc import Sequence

import pandas as pd

from bucketlens.analysis.claims import DIFFERS, HOLDS, MIXED, TOLERANCE, UNMEASURED, ClaimComparison
from bucketlens.analysis.tables import Row, to_rows
from bucketlens.report.assets import AssetWriter
from bucketlens.report.document import Block, Chapter, Findings, Heading, Paragraph
from bucketlens.report.paths import get_page_path
from bucketlens.report.text import format_count, format_range, format_value


def build_published_chapter(
    runs: pd.DataFrame, claims: Sequence[ClaimComparison], writer: AssetWriter
) -> Chapter | None:
    if not claims:
        return None
    differences = [
        (
            f"{c.instance}: {c.claim}",
            f"Published: {c.published}. Ours is "
            f"{format_range(c.values.values(), c.measure.format)}, "
            f"which agrees on {c.agreement_count} of {format_count(len(c.values), 'ordering')}.",
        )
        for c in claims
        if c.verdict in (MIXED, DIFFERS)
    ]
    blocks: list[Block] = [
        Paragraph(headline := format_headline(claims)),
        Paragraph(
            "The claims are from W. Lam, “Bucket Errors in MBE Trees” (2015), which used MBE-MM "
            "and up to 1,000,000 samples a bucket. Its orderings are unpublished, and it states "
            "many claims in words, so each has a rule of ours that says what counts as agreement. "
            "The coefficients depend little on the ordering: their agreement is weak evidence "
            "that two programs compute the same errors."
        ),
        Paragraph(_describe_conditions(runs)),
    ]
    if differences:
        blocks += [Heading("Where we differ"), Findings(differences)]
    for name in dict.fromkeys(claim.instance for claim in claims):
        own = [claim for claim in claims if claim.instance == name]
        caption = (
            "“A vs B” is Pearson's coefficient over all buckets. Unless a row says otherwise, a "
            "value is the mean over the paper's i-bounds. Ours is the mean over orderings."
        )
        if missing := sorted({ibound for claim in own for ibound in claim.missing_ibounds}):
            caption += f" Not run on every ordering: i = {', '.join(map(str, missing))}."
        table = writer.write_table(f"published-{name}", caption, [*map(_format_claim, own)])
        blocks += [Heading(name), table]
    return Chapter(get_page_path("published"), "Published against ours", blocks, headline=headline)


def format_headline(claims: Sequence[ClaimComparison]) -> str:
    verdicts = [claim.verdict for claim in claims]
    coefficients = [claim.verdict for claim in claims if claim.is_coefficient and claim.values]
    text = (
        f"Of {len(verdicts)} published figures and claims, {verdicts.count(HOLDS)} hold on every "
        f"ordering, {verdicts.count(MIXED)} on some and {verdicts.count(DIFFERS)} on none"
        + f"; {verdicts.count(UNMEASURED)} were not measured"
        * (UNMEASURED in verdicts)
        + f". Of the {len(coefficients)} published coefficients that were measured, "
        f"{coefficients.count(HOLDS)} are reproduced on every ordering."
    )
    if any(claim.missing_ibounds and claim.values for claim in claims):
        text += " Some rest on fewer i-bounds than the paper's."
    return text


def _describe_conditions(runs: pd.DataFrame) -> str:
    rows = to_rows(runs.drop_duplicates("seed"))
    limits = ", ".join(f"{row['samples']:,} on seed {row['seed']}" for row in rows)
    return (
        f"Our sample limit was {limits}. Fewer samples find smaller maxima, and leave more buckets "
        "grey."
        + " Unlike the paper, this study did not match moments." * (not rows[0]["matching"])
        + " Unlike the paper, this study simplified its models first." * bool(rows[0]["simplified"])
    )


def _format_claim(claim: ClaimComparison) -> Row:
    return {
        "Claim": claim.claim,
        "Published": claim.published,
        "Ours": format_value(claim.mean, claim.measure.format),
        "Range over orderings": format_range(claim.values.values(), claim.measure.format),
        "Rule": _format_rule(claim),
        "Met on": f"{claim.agreement_count} of {len(claim.values)}",
        "Verdict": claim.verdict,
    }


def _format_rule(claim: ClaimComparison) -> str:
    if claim.is_coefficient:
        return f"within {TOLERANCE}"
    low, high = (format_value(limit, claim.measure.format) for limit in claim.accepted_range)
    if math.isinf(claim.accepted_range[0]):
        return f"≤ {high}"
    if math.isinf(claim.accepted_range[1]):
        return f"≥ {low}"
    return f"= {low}" if low == high else f"{low} to {high}"
