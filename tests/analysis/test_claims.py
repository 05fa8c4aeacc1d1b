import tomllib

import pandas as pd
import pytest

from bucketlens.analysis.claims import DIFFERS, HOLDS, MEASURES, MIXED, UNMEASURED, compare_claims
from bucketlens.report.chapters.published import format_headline
from bucketlens.report.paths import PUBLISHED_CLAIMS


def create_runs(seed, ibounds=range(1, 6), instance="pdb3nul", **columns):
    return [
        {measure.column: None for measure in MEASURES.values()}
        | {"instance": instance, "seed": seed, "ibound": i}
        | {name: value(i) if callable(value) else value for name, value in columns.items()}
        for i in ibounds
    ]


def compare_rows(rows):
    return compare_claims(pd.DataFrame(rows), tomllib.loads(PUBLISHED_CLAIMS.read_text("utf-8")))


def find_claim(rows, prefix):
    [claim] = [claim for claim in compare_rows(rows) if claim.claim.startswith(prefix)]
    return claim


@pytest.mark.parametrize(
    ("values", "verdict"),
    [((0.9, 0.95), HOLDS), ((0.9, 0.88), MIXED), ((0.5, 0.88), DIFFERS), ((None,), UNMEASURED)],
)
def test_the_verdict_follows_our_values(values, verdict):
    rows = [r for seed, v in enumerate(values) for r in create_runs(seed, variance_mean_absolute=v)]
    claim = find_claim(rows, "Variance vs mean, absolute")
    assert (claim.published, claim.verdict) == ("0.9661", verdict)


@pytest.mark.parametrize(("slope", "verdict"), [(-0.02, HOLDS), (0.02, DIFFERS)])
def test_a_trend_is_measured_across_ibounds(slope, verdict):
    rows = create_runs(0, absolute_relative=lambda i: 0.9 + slope * i)
    assert find_claim(rows, "Correlation of").verdict == verdict
    assert find_claim(rows, "Absolute vs relative").values == {0: pytest.approx(0.9 + 3 * slope)}


def test_only_the_papers_ibounds_count_and_missing_ones_are_reported():
    rows = create_runs(0, [1, 2, 9], variance_mean_absolute=lambda i: i / 10, clusters=2)
    claim = find_claim(rows, "Variance vs mean, absolute")
    assert (claim.values, claim.missing_ibounds) == ({0: pytest.approx(0.15)}, [3, 4, 5])
    assert find_claim(rows, "Groups").verdict == UNMEASURED
    assert "fewer i-bounds" in format_headline(compare_rows(rows))


def test_claims_are_about_the_papers_instances_alone():
    assert compare_rows(create_runs(0, instance="mine")) == []
    rows = [
        row
        for name in ("pdb3nul", "pedigree40", "90-38-5")
        for row in create_runs(0, instance=name)
    ]
    assert sum(claim.is_coefficient for claim in compare_rows(rows)) == 8
