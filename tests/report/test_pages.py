"""The pages, opened from disk in Chromium."""

import csv
import itertools
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np
import pytest
from report.browsing import open_page
from report.samples import (
    UNUSUAL_ID,
    UNUSUAL_TITLE,
    create_grid,
    run_stages,
)

from bucketlens.exceptions import InputError
from bucketlens.report.document import Chapter, read_chapter, write_chapter
from bucketlens.report.rendering import write_pages
from bucketlens.report.reserved_names import REPORT_NAMES, get_signature
from bucketlens.solver.solve import solve

LABELS = """[...document.querySelectorAll('text')].map(text => {
    const box = text.getBoundingClientRect();
    return [text.textContent, box.left, box.top + 1, box.right, box.bottom - 1];
})"""


def test_every_file_has_a_reserved_name_and_signature(results):
    for path in filter(Path.is_file, results.rglob("*")):
        assert REPORT_NAMES.fullmatch(name := path.relative_to(results).as_posix()), name
        assert get_signature(name).search(path.read_bytes()), name


def test_every_link_leads_to_a_file_and_every_figure_is_complete(page, results):
    pending, seen = [results / "index.html"], set()
    while pending:
        seen.add(path := pending.pop())
        page.goto(path.as_uri())
        for address in page.locator("a").evaluate_all("links => links.map(a => a.href)"):
            target = Path(url2pathname(urlsplit(address).path))
            assert target.is_file(), address
            if target.suffix == ".html" and target not in {*seen, *pending}:
                pending.append(target)
        for figure in page.locator("figure").all():
            assert figure.locator("img").evaluate("image => image.naturalWidth") > 0
            assert {"SVG", "PDF", "CSV"} <= set(figure.locator("a").all_inner_texts())
            assert len(figure.locator("figcaption").inner_text()) > 40
    assert seen == {results / "index.html", *results.glob("pages/*.html")}


def test_a_page_does_not_grow_with_the_study(page, tmp_path):
    parts = [Chapter(f"pages/{k}.html", f"model {k}", []) for k in range(300)]
    write_pages(Chapter("index.html", "Study", [], parts), tmp_path)
    for k in (0, 150, 299):
        open_page(page, tmp_path, k)
        assert page.locator("nav a", has_text="model").count() == 41
        assert page.inner_text("nav [aria-current]") == f"model {k}"
    page.get_by_role("link", name="All 300 chapters").click()
    page.wait_for_url("**/index.html")
    assert page.locator("nav a", has_text="model").count() == 300


def test_the_overview_leads_down_to_a_bucket(page, results):
    page.goto((results / "index.html").as_uri())
    assert "skipped, needs 41 GiB" in page.inner_text("main")
    assert "empty (generated)" in page.inner_text("main")
    page.locator("main").get_by_role("link", name=UNUSUAL_TITLE).first.click()
    page.locator("main").get_by_role("link", name="2", exact=True).first.click()
    assert page.inner_text("h1") == f"{UNUSUAL_TITLE}, i = 2"
    page.click("#fit")
    page.locator("[data-variable='20']").click()
    assert page.inner_text("#details h3") == "Variable x20 (index 20), i = 2"


def test_no_labels_overlap_or_leave_their_figure(page, results):
    for path in results.rglob("*.svg"):
        page.goto(path.as_uri())
        labels = page.evaluate(LABELS)
        width = page.evaluate("document.documentElement.getBoundingClientRect().width")
        assert all(left >= 0 and right <= width for _, left, _, right, _ in labels), path
        for a, b in itertools.combinations(labels, 2):
            apart = a[3] <= b[1] or b[3] <= a[1] or a[4] <= b[2] or b[4] <= a[2]
            assert apart, (path, a[0], b[0])


def test_names_stay_text_in_figures_and_spreadsheets(results):
    assert "$a_{$" in (results / f"figures/{UNUSUAL_ID}-i1/{UNUSUAL_ID}-i1-errors.svg").read_text()
    assert "_depth $2$" in next(results.rglob("pdb3nul-anytime.svg")).read_text()
    cells = {c for p in results.rglob("*.csv") for r in csv.reader(p.open()) for c in r}
    assert {"'=1+1", f"'{UNUSUAL_TITLE}", "'=grids", '"quoted\\'} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]


def test_the_csv_holds_every_run(results):
    rows = list(csv.DictReader((results / f"statistics/buckets/{UNUSUAL_ID}.csv").open()))
    assert len(rows) == 2 * 3 * 36
    errors = run_stages(create_grid(6), 2, seed=1)[1]
    own = [float(r["relative_max"]) for r in rows if (r["seed"], r["ibound"]) == ("1", "2")]
    assert own == errors.relative.max[np.argsort(errors.tree.variable)[1:]].tolist()


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler's pdftotext")
def test_the_pdf_has_the_text_of_every_page(page, results):
    command = ["pdftotext", "-raw", results / "report.pdf", "-"]
    printed = "".join(subprocess.check_output(command, text=True).replace("\u200b", "").split())
    assert "5e" * 32 in printed and "2.99" in printed
    for path in [results / "index.html", *results.glob("pages/*.html")]:
        page.goto(path.as_uri())
        for text in page.locator("main > :is(h1, h2, p), .findings dd").all_inner_texts():
            assert "".join(text.split()) in printed


def test_a_damaged_chapter_is_named(tmp_path):
    write_chapter(tmp_path, Chapter("a.html", "A", []))
    (path := tmp_path / "chapter.json").write_bytes(path.read_bytes()[:20])
    with pytest.raises(InputError, match=r"chapter\.json"):
        read_chapter(tmp_path)


def read_table(page, index=0):
    rows = page.locator("main .table").nth(index).locator("tr").all()
    header, *cells = (row.locator("th, td").all_inner_texts() for row in rows)
    return [dict(zip(header, row, strict=True)) for row in cells]


def test_the_overview_opens_with_ranked_answers(page, results):
    page.goto((results / "index.html").as_uri())
    rows = {row["Instance"]: row for row in read_table(page)}
    gaps = [float(text[:-1]) for row in rows.values() if (text := row["Relative MBE gap"]) != "n/a"]
    assert gaps == sorted(gaps, reverse=True) and gaps[0] > 0
    row, optimum = rows["pdb3nul"], solve(create_grid(4, maximise=True)).cost
    assert float(row["Best cost"]) == float(row["Bound"]) == pytest.approx(optimum)
    assert row["Proved"] == "optimal" and row["Recommended"].startswith("i = ")
    assert row["Predicted time"].endswith(" s")


def test_an_instance_opens_with_its_answer_and_then_the_causes_of_its_gap(page, results):
    open_page(page, results, "instance-pdb3nul")
    assert "proved optimal" in page.locator("main > p").first.inner_text()
    assert "bound, gap, memory and time" in page.locator("img").first.get_attribute("alt")
    assert "Share of the gap" in read_table(page)[0]


def test_each_page_defines_a_term_once(page, results):
    for name, terms in {
        "search": {"Look-ahead depth"},
        "instance-pdb3nul": {"Relative error", "Pseudo-width", "Dead entry", "Infinite entry"},
    }.items():
        open_page(page, results, name)
        defined = page.locator(".definitions dt").all_inner_texts()
        assert terms <= set(defined) and len(set(defined)) == len(defined)


def test_pages_for_claims_bounds_visits_and_seeds(page, results):
    open_page(page, results, "published")
    assert {"Published", "Verdict"} <= read_table(page)[0].keys()
    open_page(page, results, "search")
    assert page.locator("img[alt*='proved bound']").count() == 2
    assert {row["Seed"] for row in read_table(page)} == {"0", "1"}
    open_page(page, results, "lookahead")
    assert page.locator("img[alt*='Absolute error met']").count() == 1


def test_no_plot_is_empty(results):
    for path in results.rglob("*.svg"):
        assert not re.search(r">(no error|no value|no solution|undefined)<", path.read_text()), path
    assert not list(results.glob("figures/*-i9/*-errors.svg"))


def test_downloads_name_their_run_and_hold_its_keys(results):
    paths = list(results.glob("figures/pdb3nul-i1/*"))
    assert all(path.name.startswith("pdb3nul-i1-") for path in paths)
    for path in (path for path in paths if path.suffix == ".csv"):
        keys = {(r["instance"], r["heuristic"], r["ibound"]) for r in csv.DictReader(path.open())}
        assert keys == {("pdb3nul", "MBE-MM", "1")}


def test_every_table_comes_as_latex_with_names_as_text(page, results):
    for path in [results / "index.html", *results.glob("pages/*.html")]:
        page.goto(path.as_uri())
        assert page.locator(".table").count() == page.get_by_role("link", name="LaTeX").count()
    text = (results / "figures/summaries/answers.tex").read_text()
    assert r"\$a\_\{\$ \#b {*}c{*} &" in text and text.count(r"\\") == 4


def test_a_narrow_window_clips_nothing(page, results):
    page.set_viewport_size({"width": 390, "height": 800})
    for name in ("search", f"instance-{UNUSUAL_ID}", "provenance"):
        open_page(page, results, name)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        for box in (item.bounding_box() for item in page.locator(".caption, figcaption").all()):
            assert box["x"] + box["width"] <= 390
        assert all(image.bounding_box()["width"] > 800 for image in page.locator("img").all())
    page.click("nav summary")
    assert page.evaluate(
        "(nav => nav.scrollHeight <= nav.clientHeight)(document.querySelector('nav'))"
    )
    assert page.get_by_role("link", name="The report as a PDF").is_visible()


def test_a_dark_theme_gives_a_dark_page(page, results):
    for scheme, colour in (("light", "rgb(255, 255, 255)"), ("dark", "rgb(20, 24, 31)")):
        page.emulate_media(color_scheme=scheme)
        open_page(page, results, "search")
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == colour


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler's pdftotext")
def test_the_pdf_has_a_summary_of_two_pages_and_an_appendix(results):
    text = subprocess.check_output(["pdftotext", results / "report.pdf", "-"], text=True)
    pages = [page.strip() for page in text.split("\f")]
    assert "Recommended" in pages[0]
    assert any(page.startswith("Contents") for page in pages[1:3])
    start = next(index for index, page in enumerate(pages) if page.startswith("Appendix"))
    assert "errors by bucket" not in "".join(pages[:start])
    assert "errors by bucket" in "".join(pages[start:])
