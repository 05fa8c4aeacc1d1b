"""The look-ahead chapter: the verdicts first, then the evidence for each."""

from collections.abc import Sequence

from bucketlens.analysis.lookahead.cases import Case, create_cases, group_cases
from bucketlens.analysis.lookahead.proofs import is_proved
from bucketlens.analysis.searches import NOISE_SECONDS, get_noise_ratio
from bucketlens.analysis.tables import StudyTables
from bucketlens.report.assets import AssetWriter
from bucketlens.report.document import Block, Chapter, Findings, Heading, Paragraph
from bucketlens.report.lookahead.adaptive import build_adaptive_section
from bucketlens.report.lookahead.bounds import build_bounds_section
from bucketlens.report.lookahead.depths import build_depths_section
from bucketlens.report.lookahead.guides import build_guides_section
from bucketlens.report.lookahead.reordering import build_reordering_section
from bucketlens.report.lookahead.residuals import build_residuals_section
from bucketlens.report.lookahead.rotation import build_rotation_section
from bucketlens.report.lookahead.savings import build_savings_section
from bucketlens.report.lookahead.unproved import UNPROVED_LABEL, build_unproved_section
from bucketlens.report.lookahead.visited import build_visited_section
from bucketlens.report.paths import get_page_path
from bucketlens.report.settings import ReportSettings
from bucketlens.report.text import format_count


def build_lookahead_chapter(
    tables: StudyTables, time_limit: float, settings: ReportSettings, writer: AssetWriter
) -> Chapter | None:
    """None unless the study's searches answer some question."""
    cases, writer = create_cases(tables), writer.create_child("lookahead")
    candidates = (
        build_depths_section(cases, writer),
        build_unproved_section(cases, writer),
        build_adaptive_section(cases, writer),
        build_guides_section(cases, writer),
        build_reordering_section(cases, writer),
        build_visited_section(cases, writer),
        build_savings_section(cases, writer),
        build_bounds_section(cases, writer, settings.significance),
        build_residuals_section(cases, writer),
        build_rotation_section(cases, writer),
    )
    if not (sections := list(filter(None, candidates))):
        return None
    verdicts = [(label, text[0]) for section in sections for label, text in section.answers]
    blocks: list[Block] = [Findings(verdicts), Paragraph(_describe_method(cases, time_limit))]
    for section in sections:
        answers = (Paragraph(" ".join(sentences)) for _, sentences in section.answers)
        blocks += [Heading(section.title), *answers, *filter(None, section.blocks)]
    headline = " ".join(
        [verdicts[0][1], *(text for key, text in verdicts[1:] if key == UNPROVED_LABEL)]
    )
    return Chapter(get_page_path("lookahead"), "Look-ahead", blocks, headline=headline)


def _describe_method(cases: Sequence[Case], time_limit: float) -> str:
    searches = [(case, variant) for case in cases for variant in case.results]
    seed_count = len(group_cases(cases, "seed"))
    heuristic = "heuristic, " * (len(group_cases(cases, "heuristic")) > 1)
    text = (
        f"A case is one instance, {heuristic}i-bound and ordering seed. The study has "
        f"{format_count(len(cases), 'case')}, on {format_count(seed_count, 'seed')}. Of its "
        f"{format_count(len(searches), 'timed search', 'timed searches')}, "
        f"{sum(not is_proved(*search) for search in searches):,} stopped without a proof, at a "
        "limit "
        f"of {time_limit:,g} s of CPU time, memory or nodes. Those are counted but never averaged. "
        "Ratios of nodes and time are geometric means over the cases that both searches proved, "
        "and time is the search alone, as both have the same heuristic. Brackets give the range "
        "over seeds. A difference in time is clear if it exceeds "
        f"{get_noise_ratio(seed_count) - 1:.0%} and {1000 * NOISE_SECONDS:g} ms, shows on every "
        "seed, and the count of proofs does not go against it."
    )
    if seed_count == 1:
        text += " With one seed there is no range, so any verdict may be chance."
    if any(case.results[variant]["record_visits"] for case, variant in searches):
        text += " Some timed searches also recorded their visits, which slows them."
    return text
