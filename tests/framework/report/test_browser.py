"""The behavior of reports in headless Chromium."""

import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By

import gingham
from support import get_shared_path
from support.reports import MAX_REPORT_BYTES, SPECIAL_NAMES

CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,900",
]


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not (executable and (driver := shutil.which("chromedriver"))):
        pytest.skip("chromium and chromedriver are not both on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = executable
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in CHROMIUM_FLAGS + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def collect_request_urls(browser):
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = [
        event["params"] for event in events if event["method"] == "Network.requestWillBeSent"
    ]
    return {
        request["request"]["url"]
        for request in requests
        if request["documentURL"].startswith("file:")
    }


@pytest.fixture
def open_report(browser):
    """Yield a report opener that checks for network requests, log messages and broken images."""

    def open_and_check_report(directory):
        path = directory / "report.html"
        assert path.stat().st_size < MAX_REPORT_BYTES
        collect_request_urls(browser)
        browser.get(path.as_uri())
        urls = collect_request_urls(browser)
        assert {url for url in urls if not url.startswith("data:")} == {path.as_uri()}
        widths = browser.execute_script("return [...document.images].map(i => i.naturalWidth)")
        assert len(widths) == len(list(directory.glob("figures/*.svg")))
        assert min(widths) > 0
        return browser

    yield open_and_check_report
    assert browser.get_log("browser") == []


class TableDriver:
    def __init__(self, browser, title):
        xpath = f"//div[@aria-label='{title}']/.."
        self.browser, self.element = browser, browser.find_element(By.XPATH, xpath)

    def find_element(self, selector):
        return self.element.find_element(By.CSS_SELECTOR, selector)

    def find_header(self, name):
        return self.element.find_element(By.XPATH, f".//th[button='{name}']")

    def read_column(self, name):
        script = (
            "const th = arguments[0], rows = [...th.closest('table').tBodies[0].rows];"
            "return rows.map(row => row.cells[th.cellIndex].textContent)"
        )
        return self.browser.execute_script(script, self.find_header(name))

    def sort_by_column(self, name):
        self.find_header(name).find_element(By.TAG_NAME, "button").send_keys(Keys.ENTER)
        return [float(text.replace(",", "")) for text in self.read_column(name)]

    def enter_query(self, text):
        self.find_element("input").clear()
        self.find_element("input").send_keys(text)


def assert_sorts_numerically(table, name, values):
    """Assert that sorting is numeric, not lexicographic, and covers the rows of all pages."""
    assert table.sort_by_column(name) == pytest.approx(sorted(values)[:15], rel=0.006)
    assert table.sort_by_column(name) == pytest.approx(sorted(values, reverse=True)[:15], rel=0.006)
    assert table.find_header(name).get_attribute("aria-sort") == "descending"


def check_biclusters(browser, result):
    table, gene = TableDriver(browser, "All candidates"), result[-1].row_names[-1]
    table.enter_query(f'"{gene}"')
    expected = [
        str(index)
        for index, candidate in enumerate(result.candidates)
        if gene in candidate.row_names
    ]
    assert table.read_column("bicluster") == expected[:15]
    table.find_element("a").click()
    assert gene in browser.find_element(By.CSS_SELECTOR, ":target").get_attribute("textContent")
    table.enter_query(" ")
    assert_sorts_numerically(table, "score", [candidate.score for candidate in result.candidates])


def check_band(browser, seriation):
    table, last_name = TableDriver(browser, "Row order"), seriation.row_names[-1]
    table.find_element(".next").send_keys(Keys.ENTER)
    assert table.read_column("name") == seriation.row_names[15:30]
    assert_sorts_numerically(table, "position", seriation.row_order)
    table.enter_query(last_name.upper())
    assert set(table.read_column("name")) == {
        name for name in seriation.row_names if last_name in name
    }
    table.enter_query("no such name")
    assert (table.read_column("name"), table.find_element("[role=status]").text[:7]) == (
        [],
        "Nothing",
    )


def check_panel(browser, panel):
    table, p_values = TableDriver(browser, "All features"), panel.statistics["p_value"]
    assert_sorts_numerically(table, "p-value", p_values[p_values >= 0])
    table.enter_query(panel.input_names[-1])
    assert table.read_column("name") == panel.input_names[-1:]


def test_tables_of_all_analysis_types_sort_search_and_paginate(open_report, standard_run):
    browser = open_report(standard_run.directory)
    check_biclusters(browser, standard_run["blocks"])
    check_band(browser, standard_run["band"])
    check_panel(browser, standard_run["panel"])


def test_biclustering_report_of_gasch_data_is_interactive(open_report):
    gmt_path = get_shared_path("data/bicluster/yeast_go_slim.gmt")
    path = get_shared_path("data/bicluster/gasch_2993x173.tsv.gz")
    result = gingham.bicluster(path, test={"replicates": 19}, gene_sets=gmt_path)
    browser = open_report(result.save("out"))
    check_biclusters(browser, result)
    table, best_hit = TableDriver(browser, "Enriched gene sets"), result.enrichment.hits[0]
    table.enter_query(best_hit.set_name)
    assert table.read_column("overlap")[0] == str(best_hit.overlap)


def test_seriation_report_of_paleo_data_is_interactive(open_report):
    seriation = gingham.band(get_shared_path("data/band/paleo_g10s10.csv"))
    check_band(open_report(seriation.save("out")), seriation)


def test_selection_report_of_arcene_data_is_interactive(open_report):
    panel = gingham.select(get_shared_path("data/select/arcene.csv.gz"), "class")
    check_panel(open_report(panel.save("out")), panel)


def test_special_names_are_displayed_and_searched_as_text(open_report, special_name_run):
    browser = open_report(special_name_run.directory)
    assert browser.title == "Results of 3 analyses · gingham"
    table = TableDriver(browser, "Biomarker panel")
    assert set(SPECIAL_NAMES[:-2]) < set(table.read_column("name"))
    table.enter_query("</script><img")
    assert table.read_column("name") == [SPECIAL_NAMES[1]]


def test_page_fits_a_360_pixel_viewport(open_report, special_name_run):
    browser = open_report(special_name_run.directory)
    viewport = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", viewport)
    width = browser.execute_script("return document.documentElement.scrollWidth")
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert width <= 360


def test_content_security_policy_blocks_an_injected_script(browser, standard_run, tmp_path):
    html = (standard_run.directory / "report.html").read_text("utf-8")
    (tmp_path / "page.html").write_text(
        html.replace("<main>", f"<main>{SPECIAL_NAMES[0]}"), "utf-8"
    )
    browser.get((tmp_path / "page.html").as_uri())
    assert browser.title != "owned"
    assert "Content Security Policy" in browser.get_log("browser")[0]["message"]
