import shutil

import pytest
from report.samples import UNUSUAL_NAMES, UNUSUAL_TITLE, SampleStudy, create_grid

from bucketlens.model.model import Model


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    study = SampleStudy(tmp_path_factory.mktemp("stages"))
    model = create_grid(6, UNUSUAL_NAMES, UNUSUAL_TITLE)
    study.add_instance(model, [1, 2, 9], seeds=[0, 1], searched=[1])
    study.add_instance(
        create_grid(4, name="pdb3nul", maximise=True), [1, 2], searched=[1], heuristic_count=2
    )
    study.add_instance(Model.from_costs([1], [], name="empty"), [1], generated=True)
    study.write_report(directory := tmp_path_factory.mktemp("results é #1"))
    return directory


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """An offline tab, which fails its test on any script error or missing file."""
    page, errors = browser.new_page(offline=True, viewport={"width": 1400, "height": 900}), []
    page.set_default_timeout(20_000)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("requestfailed", lambda request: errors.append(request.url))
    yield page
    page.close()
    assert not errors
