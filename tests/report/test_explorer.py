"""The interactive tree, opened from disk in Chromium."""

import numpy as np
import pytest
from report.browsing import find_variable, open_page
from report.samples import (
    UNUSUAL_ID,
    UNUSUAL_NAMES,
    UNUSUAL_TITLE,
    SampleStudy,
    create_grid,
    run_stages,
)

from bucketlens.bucket_error.tables import error_table
from bucketlens.model.model import Model

FILLS = "boxes => boxes.map(box => box.firstChild.getAttribute('fill'))"
POSITIONS = "boxes => boxes.map(box => box.getAttribute('transform'))"
CENTRE_CLASS = """box => document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)
    .closest('g').getAttribute('class')"""
INSTANCE = f"instance-{UNUSUAL_ID}"


def test_a_bucket_shows_what_was_measured(page, results):
    heuristic, errors = run_stages(model := create_grid(6, UNUSUAL_NAMES), 1)
    names = model.variable_names
    node = errors.absolute.mean.argmax()
    open_page(page, results, f"instance-{UNUSUAL_ID}")
    page.click("#fit")
    page.locator(f"[data-node='{node}']").hover()
    mean = page.locator("#details tr", has_text="Mean").first.locator("td").first.inner_text()
    assert mean == f"{errors.absolute.mean[node]:.3g}"
    scopes = [[names[v] for v in scope] for scope in heuristic.plan.get_mini_bucket_scopes(node)]
    shown = page.locator(".scopes li").all_text_contents()
    assert shown == [", ".join(scope).replace("\a", r"\x07") for scope in scopes]
    bars = page.locator(".histogram .number").all_text_contents()
    assert sum(map(int, bars)) == errors.entries[node]
    page.mouse.move(0, 0)
    assert page.locator(".histogram").count() == 0
    page.click("#largest")
    assert page.locator(".scopes li").all_text_contents() == shown


def test_controls_recolour_one_layout(page, results):
    open_page(page, results, f"instance-{UNUSUAL_ID}")
    boxes = page.locator("[data-node]")
    positions, seen = boxes.evaluate_all(POSITIONS), [boxes.evaluate_all(FILLS)]
    for colouring in ("relative", "errors search met"):
        page.get_by_label(colouring, exact=True).check()
        seen.append(boxes.evaluate_all(FILLS))
    assert "that search met" in page.inner_text("#legend")
    for ibound in ("2", "9"):
        page.locator("#ibound").press("ArrowRight")
        assert page.inner_text("#ibound-value") == ibound
        seen.append(boxes.evaluate_all(FILLS))
    assert page.get_by_label("errors search met").is_disabled()
    assert len(set(map(tuple, seen))) == 5 and set(seen[-1]) == {"#ffffff"}
    assert boxes.evaluate_all(POSITIONS) == positions


def test_a_tree_of_2500_nodes_pans_zooms_and_finds(page, tmp_path):
    study = SampleStudy(tmp_path)
    study.add_instance(create_grid(50, name="big"), [2])
    study.write_report(tmp_path, detail="instances")
    assert not list(tmp_path.glob("pages/ibound*"))
    open_page(page, tmp_path, "instance-big")
    assert page.locator("[data-node]").count() == 2501
    assert page.evaluate("view.scale") >= 0.9  # it starts readable, at an error
    page.locator("#tree").scroll_into_view_if_needed()
    assert page.evaluate(CENTRE_CLASS, page.locator("#tree").bounding_box()).startswith("has-error")
    frame, box = page.locator("#tree").bounding_box(), page.locator("[data-variable='1234'] rect")
    x, y = frame["x"] + frame["width"] / 2, frame["y"] + frame["height"] / 2
    find_variable(page, "1234")
    found = box.bounding_box()
    assert found["x"] < x < found["x"] + found["width"] and found["height"] > 15
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 80, y - 50)
    page.mouse.up()
    moved = box.bounding_box()
    assert (moved["x"] - found["x"], moved["y"] - found["y"]) == pytest.approx((80, -50), abs=1)
    page.mouse.wheel(0, -300)
    page.wait_for_function("view.scale > 1.5")
    assert box.bounding_box()["width"] > 1.5 * found["width"]
    find_variable(page, "2500")
    assert page.inner_text("#status") == "There is no variable 2500: the indices go from 0 to 2499."
    assert page.inner_text("#details h3") == "Variable 1234, i = 2"


def test_names_stay_text_on_pages(page, results):
    open_page(page, results, f"instance-{UNUSUAL_ID}")
    for index, name in enumerate(UNUSUAL_NAMES[:-1]):
        find_variable(page, name)
        assert page.inner_text("#details h3") == f"Variable {name} (index {index}), i = 1"
    assert page.inner_text("h1") == UNUSUAL_TITLE
    assert page.locator("#details b, #details i, #tree b, h1 *, nav i").count() == 0


def describe_view(page):
    return (
        page.inner_text("#ibound-value"),
        page.input_value("#ibound"),
        page.locator("[name=colouring]:checked").get_attribute("value"),
        page.inner_text("#details"),
        page.locator("[data-node]").evaluate_all(FILLS),
    )


def test_a_view_survives_a_reload_a_link_and_the_back_button(page, results):
    open_page(page, results, INSTANCE)
    page.locator("#ibound").press("ArrowRight")
    page.get_by_label("relative", exact=True).check()
    page.click("#largest")
    expected, address = describe_view(page), page.url
    errors = run_stages(create_grid(6), 2)[1]
    variable = errors.tree.variable[errors.relative.mean.argmax()]
    assert address.endswith(f"#i=2&error=relative&variable={variable}")
    page.reload()
    assert describe_view(page) == expected
    page.get_by_role("link", name="Anytime search").click()
    page.wait_for_url("**/search.html")
    page.go_back()
    assert describe_view(page) == expected
    page.goto("about:blank")
    page.goto(address)
    assert describe_view(page) == expected


def test_the_slider_of_an_ibounds_page_changes_the_whole_page(page, results):
    open_page(page, results, f"ibound-1-{UNUSUAL_ID}")
    find_variable(page, "20")
    page.locator("#ibound").press("ArrowRight")
    page.wait_for_url("**/ibound-2-*")
    assert page.inner_text("h1") == f"{UNUSUAL_TITLE}, i = 2"
    assert page.inner_text("#details h3") == "Variable x20 (index 20), i = 2"
    assert page.evaluate("document.activeElement.id") == "ibound"
    page.go_back()
    assert describe_view(page)[:2] == ("1", "0")


def test_the_keyboard_steps_pans_and_zooms(page, results):
    tree = run_stages(create_grid(6), 1)[1].tree
    open_page(page, results, INSTANCE)
    page.focus("#largest")
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.id") == "tree"
    node = tree.node(page.evaluate("state.variable"))
    page.keyboard.press("ArrowUp")
    assert page.evaluate("state.variable") == tree.variable[tree.parent[node]]
    x, scale = page.evaluate("[view.x, view.scale]")
    page.keyboard.press("Shift+ArrowLeft")
    assert page.evaluate("view.x") == x + 60
    page.keyboard.press("+")
    assert page.evaluate("view.scale") == pytest.approx(1.6 * scale)


def test_a_pinch_zooms_about_its_midpoint(browser, results):
    page = browser.new_page(has_touch=True, viewport={"width": 390, "height": 800})
    open_page(page, results, INSTANCE)
    page.click("#largest")
    page.locator("#tree").scroll_into_view_if_needed()
    session, before = page.context.new_cdp_session(page), page.locator(".ring").bounding_box()
    x, y = before["x"] + before["width"] / 2, before["y"] + before["height"] / 2
    for kind, radius in (("touchStart", 40), ("touchMove", 60), ("touchMove", 80), ("touchEnd", 0)):
        points = [{"x": x + side * radius, "y": y} for side in (-1, 1) if radius]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_function("view.scale > 1.95")
    after = page.locator(".ring").bounding_box()
    assert after["x"] + after["width"] / 2 == pytest.approx(x, abs=2)
    page.touchscreen.tap(x, y)
    heading = page.locator("#details h3").bounding_box()
    assert heading["y"] > 0 and heading["y"] + heading["height"] < 800
    page.close()


def test_a_resize_fits_the_tree_again(page, results):
    open_page(page, results, INSTANCE)
    page.click("#fit")
    scale = page.evaluate("view.scale")
    page.set_viewport_size({"width": 500, "height": 500})
    page.wait_for_function(f"view.scale < {scale / 2}")
    frame, tree = (page.locator(name).bounding_box() for name in ("#tree", "#view"))
    assert tree["x"] + tree["width"] <= frame["x"] + frame["width"]


def test_the_histogram_has_labelled_bins_of_the_chosen_error(page, results):
    heuristic, _ = run_stages(create_grid(6), 1)
    open_page(page, results, INSTANCE)
    for error in ("absolute", "relative"):
        page.get_by_label(error, exact=True).check()
        page.click("#largest")
        table = error_table(heuristic, page.evaluate("state.variable"), samples=30)
        values, rows = getattr(table, error), page.locator(".histogram tr").all_inner_texts()
        assert f"Entries by {error} error" in page.inner_text("#details") and len(rows) > 1
        for low, _, high, count in (row.split() for row in rows[1:]):
            assert np.count_nonzero((values > float(low)) & (values <= float(high))) == int(count)


def test_ties_infinite_errors_rounding_and_observed_variables(page, tmp_path):
    differ, tables = np.where(np.eye(2), np.inf, 0), []
    for k, costs in enumerate([np.eye(2) * 0.23702] * 25 + [differ]):
        a, b, c = range(3 * k, 3 * k + 3)
        tables += [
            ([a, b], costs),
            ([b, c], costs),
            ([a, c], np.zeros((2, 2)) if k == 25 else costs),
        ]
    study = SampleStudy(tmp_path)
    model = Model.from_costs([2] * 79, tables, name="triangles").observe({78: 0})
    study.add_instance(model, [1], ordering=[v + k for k in (1, 0, 2) for v in range(0, 78, 3)])
    study.write_report(tmp_path, detail="instances")
    open_page(page, tmp_path, "instance-triangles")
    selected = set()
    for _ in range(2):
        page.click("#largest")
        selected.add(page.evaluate("state.variable"))
    assert page.inner_text("#status").startswith("25 buckets tie for the largest. This is number 2")
    assert (len(selected), page.locator(".ring").count()) == (2, 25)
    assert page.locator("#details tr", has_text="Mean").locator("td").first.inner_text() == "0.119"
    find_variable(page, "76")
    assert "It has only infinite errors" in page.inner_text("#details")
    find_variable(page, "78")
    assert "observed" in page.inner_text("#status")
