"""The HTML report in headless Chromium."""

import html
import json
import re
import subprocess

import numpy as np
import pytest

import opvet

HOSTILE = '</script><img src=x onerror="document.title=1"><!--{{x}}&amp;'

WATCH = """<script>
const problems = [];
addEventListener("error", (event) => problems.push(event.message));
addEventListener("securitypolicyviolation", (event) => problems.push(event.blockedURI));
</script>"""

PROBE = """<script type="module">
const all = (selector) => [...document.querySelectorAll(selector)];
const isShown = (node) => !node.closest(".batch:not([open])") && node.checkVisibility();
const seen = (selector) => all(selector).filter(isShown);
const texts = (selector) => seen(selector).map((node) => node.textContent);
const filter = (value) => Object.assign(all("#filter")[0], { value }).dispatchEvent(new Event("input"));
const answer = (() => { BODY })();
const numbers = all("svg *").flatMap((node) => [...node.attributes].map((attribute) => attribute.value));
problems.push(...numbers.filter((value) => /NaN|Infinity|undefined/.test(value)));
if (document.documentElement.scrollWidth > innerWidth) problems.push("the page is too wide");
document.body.replaceChildren(JSON.stringify({ answer, problems }));
</script>"""


@pytest.fixture
def ask(tmp_path):
    """Loads a page, and returns what the body of a JavaScript function makes of it."""

    def load(page, body, *flags):
        path = tmp_path / "probed.html"
        page = page.replace("<style>", WATCH + "<style>", 1)
        path.write_text(page.replace("</body>", PROBE.replace("BODY", body) + "</body>"))
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={tmp_path / 'profile'}", *offline]
        command = [*browser, "--window-size=1200,900", *flags, "--dump-dom", path.as_uri()]
        dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
        result = json.loads(html.unescape(re.search(r"<body[^>]*>(\{.*\})", dom)[1]))
        assert result["problems"] == []
        return result["answer"]

    return load


@pytest.fixture
def page_of(opvet_json, tmp_path):
    def run(*args):
        at = args.index("--") if "--" in args else len(args)
        opvet_json(*args[:at], "--html", "r.html", *args[at:], cwd=tmp_path)
        return (tmp_path / "r.html").read_text()

    return run


def test_a_comparison_has_a_heat_map_and_a_histogram(ask):
    actual = np.ones((3, 5), np.float32)
    actual[1, 4], actual[2, 0] = 1.5, np.nan
    page = opvet.compare(actual, np.ones_like(actual), rtol=0, atol=0.1).to_html()
    cells, bars = ask(page, 'return [".heatMap", ".histogram"].map((f) => all(f + " title").map((t) => t.textContent))')
    assert len(cells) == 15
    assert cells[-2:] == ["[1, 4]: 5 \u00d7 the limit", "[2, 0]: not finite"]
    assert bars == ["0: 13 passed", "4M: 1 failed", "NaN, inf: 1 failed"]


def test_a_check_has_a_grid(ask):
    with pytest.raises(opvet.Failure) as caught:
        opvet.check(lambda x: x * (x.itemsize == 4), lambda x: x, "m n -> m n", dtypes=["float32", "float16"])
    body = 'return [texts("figure:first-child .group"), seen("td.failed").length, seen("td.passed").length]'
    groups, failed, passed = ask(caught.value.report.to_html(), body, "--window-size=600,900")
    assert [group for group in groups if group] == ["float32", "float16"]
    assert min(failed, passed) > 10


def test_history_has_a_matrix_whose_names_stay_text(ask, page_of, opvet_json, tmp_path):
    for cpu, result in {"old": "<failure/>", "new": ""}.items():
        (tmp_path / "cpu").write_text(f"model name: {cpu}\nflags: sse2\n")
        case = f'<testcase name="{html.escape(HOSTILE)}">{result}</testcase>'
        (tmp_path / "run.xml").write_text(f"<testsuite>{case}</testsuite>")
        opvet_json("history", "add", "run.xml", "--machine", "cpu", "--db", "h.db", cwd=tmp_path)
    body = 'return [texts("thead span"), texts("tbody th"), texts("td"), texts(".finding b"), all("img").length]'
    hosts, rows, cells, subjects, images = ask(page_of("history", "explain", "--db", "h.db"), body)
    assert dict(zip(hosts, cells, strict=True)) == {"old (sse2)": "1 of 1", "new (sse2)": "0 of 1"}
    assert (rows, subjects, images) == ([HOSTILE], [HOSTILE], 0)


def test_a_flake_shows_its_experiment(ask, page_of):
    page = page_of("flaky", "--", "sh", "-c", 'test "$OMP_NUM_THREADS" != 1')
    assert ask(page, 'return texts("figure:first-child td.estimate")') == ["100%", "0%"]


def test_paired_timing_is_drawn_even_without_an_interval(ask, page_of):
    page = page_of("perf", "compare", "sleep 0.2", "sleep 0.2", "--budget", 2)
    assert ask(page, 'return seen(".interval").length') == 1


def test_ten_thousand_findings_are_laid_out_a_few_at_a_time(ask, page_of, opvet_json, tmp_path):
    for run, time in enumerate([100, 101, 99, 100, 102, 200]):
        (tmp_path / f"{run}.csv").write_text("name,time,unit\n" + "".join(f"b{i}_,{time},us\n" for i in range(10_000)))
    opvet_json("perf", "record", *[f"{run}.csv" for run in range(5)], "--baseline", "b.json", cwd=tmp_path)
    body = """
        const count = () => [seen(".finding").length, seen("tbody tr").length, seen(".history").length];
        const states = [all(".finding").length, count()];
        seen("figure button")[0].click();
        states.push(count());
        for (const value of ["B9876_", "slower than", ""]) { filter(value); states.push(count()); }
        return states;"""
    total, *states = ask(page_of("perf", "gate", "5.csv", "--baseline", "b.json"), body)
    assert total == 10_000
    assert states == [[100, 100, 100], [100, 200, 200], [1, 1, 1], [200, 0, 0], [100, 100, 100]]


@pytest.mark.parametrize("dark", [False, True])
def test_the_scheme_follows_the_system_and_the_button(ask, dark):
    body = """
        const isDark = () => getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128;
        return [isDark(), (all("#theme")[0].click(), isDark())];"""
    assert ask(opvet.compare(1, 1).to_html(), body, *["--force-dark-mode"] * dark) == [dark, not dark]
