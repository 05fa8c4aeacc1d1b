"""The relative paths that a report may use, so that a collision is refused before a run starts."""

import re

from bucketlens.runtime.text import SAFE_NAME

REPORT_DIRECTORIES = ("pages", "statistics", "figures")

_CHAPTER = rf"{SAFE_NAME}(?:\+{SAFE_NAME})?"
_ASSET = r"\.(?:svg|pdf|csv|dot|tex)"
_SUMMARY = (
    r"answers|instances|problems|families|family-\d+(?:-trends)?|published-[^/]+|data|checksums"
    r"|config|versions|heuristics/(?:ratios|families)"
    r"|lookahead/(?:(?:depths|guides|savings|rotation|best-first|unproved)(?:-table|-early)?"
    r"|reordering|adaptive(?:-ratios|-totals)?|visited(?:-buckets)?|rises|closing|residuals)"
)
_INSTANCE = (
    r"(?:answer|location|gaps|statistics|trends|means-from-i\d+|heuristics(?:-table)?|searches"
    rf"|(?:anytime|bounds)(?:-\d+)?){_ASSET}|(?:explorer|visits)\.js"
)
_RUN = rf"clusters|correlations|errors|gap|outline|tree|extract(?:-gap|-metric_{SAFE_NAME})?"
REPORT_NAMES = re.compile(
    r"index\.html|report\.pdf|pages/(?:style\.css|explorer(?:-details|-view)?\.js)"
    r"|pages/(?:search|lookahead|provenance|published|families|heuristics)\.html"
    rf"|pages/(?:instance|ibound-\d+)-{_CHAPTER}\.html"
    r"|statistics/(?:runs|correlations|clusters|depths|searches|traces|visits|residuals"
    rf"|(?:buckets|histograms|mini_buckets)/{SAFE_NAME})\.csv"
    rf"|figures/summaries/(?:{_SUMMARY}){_ASSET}"
    # Version 1 did not repeat the directory's name in a file's.
    rf"|figures/(?P<run>{_CHAPTER}-i\d+)/(?:(?P=run)-)?(?:{_RUN}){_ASSET}"
    rf"|figures/summaries/instances/(?P<id>{_CHAPTER})/(?:(?P=id)-)?(?:{_INSTANCE})"
    # Only version 1 wrote these.
    rf"|figures/summaries/(?:outline|(?:anytime|bounds|searches)(?:-\d+)?){_ASSET}"
    rf"|figures/{SAFE_NAME}-i\d+/(?:chapter\.json|buckets\.csv)"
    rf"|(?:pages|statistics|figures/summaries|figures/{SAFE_NAME}-i\d+)/\.snakemake_timestamp"
)

_SIGNATURES = {
    r"\.html": rb"pages/style\.css",
    r"\.pdf": rb"Typst",
    r"\.svg": rb"\A<svg ",
    r"\.css": rb"--muted: ",
    r"\.js": rb"window\.explorerData|The interactive pseudo-tree",
    r"\.tex": rb"\\toprule",
    r"^statistics/.*\.csv": rb"\A(?:instance,(?:heuristic,)?seed,ibound\b|\Z)",
}


def get_signature(name: str) -> re.Pattern[bytes]:
    """What the report file `name` contains if bucketlens wrote it."""
    matches = (text for ending, text in _SIGNATURES.items() if re.search(f"{ending}$", name))
    return re.compile(next(matches, b""))
