"""`okf dashboard`, in a real browser."""

import json
import os

import browsing
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait
from support import concept

MARKUP = """<img src=x onerror="window.ran=1"></script><script>window.ran=1</script><!--"""
BODY = f"""{MARKUP} -->

[a](javascript:window.ran=1) [b](JaVaScRiPt&#58;window.ran=1) <javascript:window.ran=1> [c](data:text/html,x) [d](//example.invalid/x)
![e](https://example.invalid/e.png "{{{{ 7 * 7 }}}}") <a href="javascript:window.ran=1">f</a> [g](#x" onmouseover="window.ran=1) [web](https://example.invalid/)

<svg onload="window.ran=1"><iframe src="https://example.invalid/"></iframe>

```"><script>window.ran=1</script>
code
```
"""
ROUTES = (
    "",
    "ledgers",
    "ledgers/specification",
    "timeline",
    "journals",
    "concepts",
    "decisions",
    "graph",
    "search/a",
    "page/none",
    "constructor",
    "%",
)


@pytest.fixture(scope="module")
def driver():
    started = browsing.start()
    if started is None:
        assert not os.environ.get("BROWSER_REQUIRED"), "Chromium or chromedriver is missing"
        pytest.skip("the dashboard's browser tests need chromium and chromedriver on the path")
    yield started
    started.quit()


class Page:
    def __init__(self, driver):
        self.driver, self.address = driver, None

    def open(self, folder, *options, route=""):
        self.address = (folder / folder.okf("dashboard", *options).out.strip()).resolve().as_uri()
        self.go(route)

    def go(self, route):
        self.driver.get("about:blank")
        self.driver.get(f"{self.address}#/{route}")

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def text(self, selector="main"):
        return "\n".join(found.get_attribute("textContent") for found in self.all(selector))

    def click(self, words, within="main"):
        next(found for found in self.all(f"{within} a") if words in found.get_attribute("textContent")).click()

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def reaches(self, title):
        WebDriverWait(self.driver, 10, 0.02).until(
            lambda _: title in self.driver.execute_script("return document.querySelector('h1').textContent")
        )


@pytest.fixture
def page(driver):
    """Every test also shows that nothing was logged to the console, and nothing asked of the network."""
    browsing.resize(driver, 1280, 860)
    browsing.prefer(driver, "light")
    driver.get("about:blank")
    driver.get_log("performance")
    yield (opened := Page(driver))
    events = [json.loads(entry["message"])["message"] for entry in driver.get_log("performance")]
    asked = {event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"}
    assert driver.get_log("browser") == []
    assert {url for url in asked if not url.startswith(("data:", "about:"))} == {opened.address} - {None}


@pytest.fixture
def lively(project):
    project.write("src/a.py", "")
    project.write(
        "knowledge/guides/tokens é.md",
        concept("title: Tokens", body="Intro.\n\n" * 80 + "# Life span\n\nA café walrus.\n\n" + "More.\n\n" * 80),
    )
    project.write(
        "knowledge/guides/login.md", concept("title: Login", body="See [their life](tokens%20é.md#life-span).")
    )
    project.okf("decision", "add", "--title", "Use OIDC", "--decision", "D", "--rationale", "R")
    project.okf("pitfall", "add", "--title", "Clock skew", "--issue", "I", "--resolution", "R")
    project.okf("feature", "add", "--title", "Signing in", "--watch", "src/")
    project.publish("--set", "goals:sso=First wording", "--set", "goals:size=Small", "--close")
    project.commit()
    for name in ("left", "right"):
        project.branch(name, "main")
        project.publish("--set", f"goals:size=Go {name}")
        project.commit()
    project.git("merge", "-q", "left")
    project.write("src/a.py", "changed")
    project.publish(
        "--set", "goals:sso=Second wording", "--run", "unit=exit 1", "--next", "Add logout", summary="Reworded it"
    )
    project.okf("gap", "Nothing on herons")
    project.commit()
    return project


def test_the_first_screen_and_the_way_from_it(lively, page):
    page.open(lively)
    assert lively.git("status", "--porcelain").out == ""
    assert lively.errors() == set()
    where, next_, attention = page.all(".columns .card")[:3]
    assert "Reworded it" in where.text
    assert "Second wording" in where.text
    assert "Add logout" in next_.text
    assert all(card.rect["y"] + card.rect["height"] < 860 for card in (where, next_, attention))
    attention.find_element("tag name", "button").click()
    assert all(said in attention.text for said in ("goals:size", "exit 1", "src/a.py", "herons"))
    page.click("goals:sso")
    page.reaches("goals:sso")
    assert [badge.text for badge in page.all(".badge")] == ["live", "replaced"]
    assert "First wording" in page.text()
    page.click("Timeline", "nav")
    page.reaches("Timeline")
    assert len(page.all(".rows li")) == 5
    assert page.all(".chart a")
    page.all(".rows a")[0].click()
    page.reaches("Reworded it")
    page.driver.back()
    page.reaches("Timeline")
    page.go("decisions")
    assert "ADR-001: Use OIDC" in page.text()
    assert "PF-001: Clock skew" in page.text()
    page.go("page/guides/login")
    page.click("their life")
    page.reaches("Tokens")
    assert "Login" in page.text("aside")
    page.driver.refresh()
    assert (
        abs(page.driver.execute_script("return document.querySelector('article h2').getBoundingClientRect().top")) < 5
    )
    page.go("")
    page.press("/", "CAFE walrus")
    assert page.text(".rows a") == "Tokens"
    page.press(Keys.ARROW_DOWN, Keys.ENTER)
    page.reaches("Tokens")
    page.press("2")
    page.reaches("Ledgers")
    assert "Go left" in page.text()
    assert "Go right" in page.text()


def test_themes_and_phone_width(lively, page):
    def background():
        return page.driver.execute_script("return getComputedStyle(document.body).backgroundColor")

    page.open(lively)
    light = background()
    browsing.prefer(page.driver, "dark")
    assert background() != light
    page.all("#theme")[0].click()
    page.driver.refresh()
    assert background() == light
    page.driver.execute_script("localStorage.clear()")
    browsing.resize(page.driver, 360, 700)
    for route in (*ROUTES, "page/guides/login"):
        page.go(route)
        assert page.all("h1"), route
        assert page.driver.execute_script("return document.documentElement.scrollWidth") <= 360, route


def test_a_large_graph_is_grouped_and_nothing_overlaps(repository, page):
    for number in range(120):
        body = f"[a](/g{(number + 1) % 3}/{(number + 1) % 120}.md) [b]({(number + 3) % 120}.md)"
        repository.write(
            f"g{number % 3}/{number}.md", concept(f"title: A rather long title, number {number}", body=body)
        )
    repository.commit()
    page.open(repository, route="graph")
    assert repository.git("status", "--porcelain").out == ""
    assert (len(page.all("svg a")), len(page.all("svg line"))) == (3, 3)
    page.click("g1", "svg")
    page.reaches("g1")
    boxes = page.driver.execute_script(
        "return [...document.querySelectorAll('svg a')].map((a) => a.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) == 30
    assert "40" in page.text(".lead")
    assert not any(
        a is not b
        and a["left"] < b["right"]
        and b["left"] < a["right"]
        and a["top"] < b["bottom"]
        and b["top"] < a["bottom"]
        for a in boxes
        for b in boxes
    )
    page.press(Keys.TAB, Keys.TAB)
    assert page.all("svg line.near")
    page.press(Keys.ENTER)
    page.reaches("A rather long title")


def test_users_text_stays_text(project, page):
    quoted = json.dumps(MARKUP)
    name = "<img src=x onerror=window.ran=1>"
    project.write(
        f"knowledge/{name}/{name}.md",
        concept(f"title: {quoted}", f"description: {quoted}", f"tags: [{quoted}]", body=BODY).replace("Note", quoted),
    )
    project.okf("journal", "new", "x", "--title", MARKUP)
    record = project.record(
        project.publish(
            "--set", f"goals:g={MARKUP}", "--set", f"blocked_goals:b={MARKUP}", "--next", MARKUP, summary=MARKUP
        )
    )
    project.okf("gap", MARKUP)
    page.open(project)
    for route in (*ROUTES, "item/goals:g", f"update/{record['id']}", f"search/{name}", f"page/{name}/{name}"):
        page.go(route)
        assert page.all("main :is(img, script, iframe, [onerror], [onload], [onmouseover]), article svg") == [], route
        addresses = {found.get_dom_attribute("href") for found in page.all("a[href]")}
        assert {address for address in addresses if not address.startswith("#/")} <= {"https://example.invalid/"}
        assert page.driver.execute_script("return window.ran") is None
    assert page.text("h1") == MARKUP
    assert "<script>window.ran=1</script>" in page.text("article")


@pytest.mark.parametrize("name", ["", "clineflow-schema3", "clineflow-schema1", "okf/tuika"])
def test_empty_and_real_bundles(request, folder, page, name):
    page.open(request.getfixturevalue("sample")(name) if name else folder)
    for route in ROUTES:
        page.go(route)
        assert page.text("h1")


def test_the_hub(lively, folder, page):
    folder.write("other.md", concept("title: Other walrus"))
    for member in (lively, folder):
        member.okf("hub", "add", "--team", "t")
    before = folder.files()
    page.open(folder, "--all-projects")
    assert "Add logout" in page.text()
    assert folder.files() == before
    page.click("goals:size")
    page.reaches("t:repository/goals:size")
    page.go("search/walrus")
    assert [found.get_dom_attribute("href") for found in page.all(".rows a")] == [
        "#/page/t:folder/other",
        "#/page/t:repository/guides/tokens%20%C3%A9",
    ]


def test_a_page_of_the_users_own_is_not_overwritten(folder):
    folder.write("dashboard/index.html", "Mine")
    folder.okf("dashboard", status=1)
    assert folder.read("dashboard/index.html") == "Mine"
