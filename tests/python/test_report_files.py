"""--junit, --markdown and --html, the same from Python, and the terminal."""

import html
import json
import os
import pty
import re
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opvet

FILES = ["--junit", "r.xml", "--markdown=r.md", "--html", "r.html"]
SAME = ["compare", "a.npy", "b.npy"]
DIFFERENT = ["compare", "a.npy", "c.npy"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in {"a": 1, "b": 1, "c": 2}.items():
        np.save(name, np.full(4, value))


def run(*args, **options):
    options.setdefault("stdout", subprocess.PIPE)
    return subprocess.run(["opvet", *args], stderr=subprocess.PIPE, text=True, timeout=60, **options)


def written_verdict():
    root = ElementTree.parse("r.xml").getroot()
    verdict = root.find(".//property[@name='verdict']").get("value")
    assert (verdict == "pass") == (root.get("failures") == root.get("errors") == "0")
    assert verdict.upper() in Path("r.md").read_text().splitlines()[1]
    assert f"<title>opvet: {verdict}<" in Path("r.html").read_text()
    return verdict


def figures(page):
    return [json.loads(html.unescape(data)) for data in re.findall('<figure data-figure="([^"]*)"', page)]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, [name for name, _ in attrs]))

    def handle_data(self, data):
        self.texts.append(data)


def commands(words=()):
    """Every command and subcommand, with its help."""
    text = run(*words, "--help").stdout
    yield words, text
    for name in re.findall(r"^  (\w+)", text.partition("Subcommands:")[2].partition("Example:")[0], re.MULTILINE):
        yield from commands((*words, name))


def test_every_command_has_an_example_and_writes_its_usage_error():
    found = dict(commands())
    assert {("compare",), ("flaky",), ("history", "explain"), ("perf", "gate")} <= set(found)
    for words, text in found.items():
        *_, heading, example = text.rstrip().splitlines()
        assert heading == "Example:"
        assert example.startswith(" ".join(["  opvet", *words]))
        assert "Subcommands:" in text or all(f"--{name} FILE" in text for name in ("junit", "markdown", "html"))
        assert run(*words, "--nonsense", *FILES).returncode == 2
        assert written_verdict() == "invalid"
        os.remove("r.html")


@pytest.mark.parametrize(("words", "named"), [(["frob"], "'frob'"), (["perf", "gaet"], "'gaet'"), (["perf"], "gate")])
def test_a_misspelt_subcommand_is_named(words, named):
    assert named in run(*words).stdout


@pytest.mark.parametrize(
    ("args", "verdict"),
    [
        (SAME, "pass"),
        (DIFFERENT, "fail"),
        (["compare", "a.npy", "absent.npy"], "invalid"),
        ([*DIFFERENT, "--atol", "inf"], "inconclusive"),
    ],
)
def test_the_files_agree_with_the_exit_code(opvet_json, args, verdict):
    Path("r.html").write_text("stale")
    assert opvet_json(*args, *FILES)["verdict"] == written_verdict() == verdict


@pytest.mark.parametrize("path", ["a.npy/r.html", ".", "/dev/full"])
@pytest.mark.parametrize(("args", "verdict"), [(SAME, "pass"), (DIFFERENT, "fail")])
def test_an_unwritable_file_is_invalid_and_keeps_the_verdict(opvet_json, args, verdict, path):
    report = opvet_json(*args, "--html", path, "--junit", "r.xml")
    assert (report["verdict"], report["judged"], report["findings"][-1]["subject"]) == ("invalid", verdict, path)
    assert f'value="{verdict}"' in Path("r.xml").read_text()
    assert f"the verdict was {verdict.upper()}" in run(*args, "--html", path).stdout


@pytest.mark.parametrize(
    "args",
    [
        ["compare", "--html", "a.npy", "b.npy"],
        [*SAME, "--html", "./a.npy"],
        [*SAME, "--html", "out", "--junit=out"],
        [*SAME, "--html"],
        [*SAME, "--html", "--equal-nan"],
        [*SAME, "--html", "-"],
    ],
    ids=" ".join,
)
def test_a_slip_on_the_command_line_loses_no_file(opvet_json, args):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert opvet_json(*args)["verdict"] == "invalid"
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_a_file_can_be_appended_to_through_standard_output(name):
    Path("summary.md").write_text("earlier\n")
    with open("summary.md", "a") as summary:
        done = run(*DIFFERENT, "--markdown", name, stdout=summary)
    assert (done.returncode, done.stderr[:4]) == (1, "FAIL")
    assert Path("summary.md").read_text().startswith("earlier\n<!-- opvet report -->\n## ")


@pytest.mark.parametrize(
    ("variables", "coloured"),
    [({}, True), ({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)],
)
def test_only_a_terminal_that_wants_colour_gets_it(variables, coloured):
    env = {"PATH": os.environ["PATH"], "TERM": "xterm"} | variables
    assert "\x1b" not in run(*DIFFERENT, env=env).stdout
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
        run(*DIFFERENT, env=env, stdout=terminal)
        assert screen.read(4) == (b"\x1b[1;" if coloured else b"FAIL")


@pytest.mark.parametrize("name", ["json", "junit", "markdown", "html"])
def test_a_python_report_returns_and_writes_each_format(name):
    render = getattr(opvet.compare([1.0], [2.0], name="wé"), f"to_{name}")
    assert "wé" in render()
    assert render(Path("new/file")) == Path("new/file").read_text() == render()
    with pytest.raises(ValueError, match=r"a\.npy/x: cannot be written"):
        render("a.npy/x")


def formats_of(name):
    report = opvet.compare(np.zeros(2), np.ones(2), name=name)
    extensions = ["-e", "table", "-e", "autolink", "-e", "strikethrough", "--unsafe"]
    rendered = subprocess.check_output(["cmark-gfm", *extensions], input=report.to_markdown(), text=True)
    return ElementTree.fromstring(report.to_junit()), Page(rendered), Page(report.to_html())


MARKUP = ["`", "```", "<b>", "</script>", "<!--", "]]>", "&amp;", "|", "\\", "*", "[a](b)", "www.a.org", "{{x}}", " "]
CONTROLS = {"\n": "\\n", "\r": "\\x0d", "\0": "\\x00", "\x1b": "\\x1b", "\x85": "\\x85"}


@settings(max_examples=40)
@given(st.lists(st.sampled_from([*MARKUP, *CONTROLS, '"', "'", "é", "#"]), min_size=1, max_size=8).map("".join))
def test_a_name_stays_text(name):
    name = name if name.strip(" ") else "a"
    shown = name.translate(str.maketrans(CONTROLS))
    junit, *pages = formats_of(name)
    assert junit[0].get("name") == shown
    for page, plain in zip(pages, formats_of("a")[1:], strict=True):
        assert page.tags == plain.tags
        assert shown in page.texts


def test_invalid_utf8_in_a_name_is_replaced():
    assert run("compare", os.fsdecode(b"\xff\xef\xbf\xbe.npy"), "a.npy", *FILES).returncode == 2
    assert written_verdict() == "invalid"
    assert all("\ufffd" in Path(name).read_text() for name in ("r.xml", "r.md", "r.html"))


def test_a_page_refers_to_nothing_outside():
    page = opvet.compare(np.zeros(2), np.ones(2)).to_html()
    assert not re.search(r"://|\bsrc=|href=|url\(|@import", page)


def test_the_grid_of_a_check_shows_where_failing_starts():
    with pytest.raises(opvet.Failure) as caught:
        opvet.check(lambda x: x * (len(x) <= 16), lambda x: x, "n -> n", sizes={"n": [4, 16, 17]}, dtypes=["float32"])
    overview, by_size, _ = figures(caught.value.report.to_html())
    assert overview[3][0][:2] == ["float32", "contiguous"]
    _, _, columns, [[_, _, cells]] = by_size
    assert {size: failed > 0 for size, (_, failed, _) in zip(columns, cells, strict=True)} == {
        "4": False,
        "16": False,
        "17": True,
    }


def test_timings_come_with_their_history(opvet_json):
    for i, (fast, slow) in enumerate([(100, 50), (101, 50.5), (99, 49.5), (100, 50), (100, 50), (100, 100)]):
        Path(f"{i}.csv").write_text(f"name,time,unit\nfast,{fast},us\nslow,{slow},us\n")
    opvet_json("perf", "record", *[f"{i}.csv" for i in range(5)], "--baseline", "base.json")
    opvet_json("perf", "gate", "5.csv", "--baseline", "base.json", *FILES)
    [[_, scale, [slow, fast]]] = figures(Path("r.html").read_text())
    assert (scale, slow[0], slow[2:4], fast[2:4]) == ("ratio", "slow", ["fail", 2], ["pass", 1])
    assert slow[4] < 2 < slow[5]
    assert slow[7] == [1, 1.01, 0.99, 1, 1]
    assert "| ❌ | `slow` |" in Path("r.md").read_text()


def test_stress_draws_its_matrix(opvet_json):
    opvet_json("stress", "--runs", 3, "--db", "h.db", *FILES, "--", "false")
    [[kind, _, _, [[_, _, cells]]]] = figures(Path("r.html").read_text())
    assert (kind, cells) == ("grid", [[0, 3, 0]])
