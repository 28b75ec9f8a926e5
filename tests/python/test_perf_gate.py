import json
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import opvet


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def perf(opvet_json, tmp_path):
    """Runs `opvet perf VERB` on a CSV of these times, in milliseconds."""

    def run(verb, times, *flags):
        (tmp_path / "run.csv").write_text("".join(f'"{name}",{value},ms\n' for name, value in times.items()))
        return opvet_json("perf", verb, "run.csv", "--baseline", "base.json", *flags)

    return run


@pytest.fixture
def baseline(tmp_path):
    return tmp_path / "base.json"


def found(report):
    return [(finding["kind"], finding["subject"]) for finding in report["findings"]]


def follow(report, label):
    """Runs the command that a report recommends."""
    (command,) = [note["text"] for f in report["findings"] for note in f["notes"] if note["label"] == label]
    subprocess.run(command, shell=True, check=True, capture_output=True)


@pytest.mark.parametrize("bad", ["NaN", "inf", "0", "-1", ""])
def test_a_bad_result_is_named_and_never_stored(perf, baseline, bad):
    assert perf("record", {"a": 1, "b": bad})["verdict"] == "invalid"
    assert not baseline.exists()
    perf("record", {"a": 1, "b": 1})
    before = baseline.read_bytes()
    for verb, *flags in (["gate", "--update"], ["record"], ["record", "--reset"]):
        assert found(perf(verb, {"a": 1.1, "b": bad}, *flags)) == [("invalid", "b")]
        assert baseline.read_bytes() == before


def test_an_absent_baseline_stays_inconclusive(perf, baseline):
    report = perf("gate", {"a": 1}, "--update")
    assert report["verdict"] == "inconclusive"
    assert not baseline.exists()
    follow(report, "to create it")
    assert perf("gate", {"a": 1})["verdict"] == "pass"


def test_update_adds_a_new_benchmark(perf):
    perf("record", {"a": 1})
    report = perf("gate", {"a": 1, "b": 2})
    assert (report["verdict"], found(report)) == ("inconclusive", [("no-baseline", "b")])
    assert perf("gate", {"a": 1, "b": 2}, "--update")["verdict"] == "pass"
    assert found(perf("gate", {"a": 1, "b": 5})) == [("slower", "b")]


ODD = "-it's $(a) *b"


@pytest.mark.parametrize(
    ("label", "times", "kind"),
    [
        ("if removed", {"a": 1}, "missing"),
        ("if only for now", {"a": 1}, "missing"),
        ("if renamed", {"a": 1, ODD + "2": 2}, "missing"),
        ("to skip it", {"a": 1, ODD: "nan"}, "invalid"),
        ("to accept it", {"a": 1, ODD: 9}, "slower"),
    ],
)
def test_each_message_shows_a_command_that_settles_it(perf, label, times, kind):
    perf("record", {"a": 1, ODD: 2})
    report = perf("gate", times)
    assert found(report)[0] == (kind, ODD)
    follow(report, label)
    assert perf("gate", times)["verdict"] == "pass"


def test_skipping_can_be_undone_and_cannot_leave_nothing(perf, opvet_json):
    perf("record", {"a": 1})
    opvet_json("perf", "skip", "*", "--baseline", "base.json")
    assert perf("gate", {"a": 1})["verdict"] == "invalid"
    opvet_json("perf", "skip", "*", "--undo", "--baseline", "base.json")
    assert perf("gate", {"a": 3})["verdict"] == "fail"
    assert opvet_json("perf", "drop", "typo", "--baseline", "base.json")["verdict"] == "invalid"


def test_runs_are_kept_by_class_of_machine(perf, tmp_path):
    for name, model, clock in [("one", "X", 2000), ("twin", "X", 3000), ("other", "Y", 2000)]:
        (tmp_path / name).write_text(f"processor : 0\nmodel name : {model}\ncpu MHz : {clock}\nflags : sse2 avx2\n")
    perf("record", {"a": 1}, "--machine", "one")
    slower = perf("gate", {"a": 3}, "--machine", "twin")
    assert (slower["verdict"], slower["machine"]) == ("fail", "X [avx2 sse2]")
    assert perf("gate", {"a": 3}, "--machine", "other")["verdict"] == "inconclusive"
    assert perf("gate", {"a": 3})["verdict"] == "inconclusive"
    perf("record", {"a": 3}, "--machine", "other", "--reset")
    assert perf("gate", {"a": 1}, "--machine", "one")["verdict"] == "pass"


def test_a_pytorch_baseline_with_nan_is_mended_by_update(tmp_path, baseline):
    baseline.write_text('{"commit": "f00", "a": {"mean": "2", "sigma": "0.1"}, "b": {"mean": NaN, "sigma": NaN}}')
    result = tmp_path / "result.json"

    def gate(a, b, **options):
        result.write_text(json.dumps({"a": {"mean": a, "sigma": 0}, "b": {"mean": b, "sigma": 0}}))
        return opvet.gate_speed(result, baseline, **options).verdict

    assert gate(2, float("nan"), update=True) == "invalid"
    assert gate(2.1, 5) == "inconclusive"
    assert gate(2.8, 5) == "fail"
    assert gate(2.1, 5, update=True) == "pass"
    assert gate(2.1, 5) == "pass"
    assert gate(2.1, 11) == "fail"


def test_the_baseline_remembers_its_metric_and_direction(tmp_path, baseline):
    result = tmp_path / "result.json"

    def write(score):
        result.write_text(json.dumps({"benchmarks": [{"name": "a", "real_time": 1, "score": score}]}))
        return result

    assert opvet.record_speed(write(10), baseline, metric="score", higher_is_better=True)
    assert opvet.gate_speed(write(30), baseline)
    assert opvet.gate_speed(write(4), baseline).findings[0].ratio == pytest.approx(2.5)
    assert opvet.gate_speed(write(10), baseline, metric="cpu").verdict == "invalid"


def test_a_flag_cannot_turn_stored_costs_into_scores(perf, baseline):
    perf("record", {"a": 1})
    before = baseline.read_bytes()
    for verb, *flags in (["gate", "--update"], ["record"]):
        assert found(perf(verb, {"a": 100}, "--higher-is-better", *flags)) == [("invalid", "base.json")]
    assert baseline.read_bytes() == before


def test_a_title_needs_no_header_unless_it_looks_like_a_result(tmp_path, baseline):
    def record(title):
        (tmp_path / "run.csv").write_text(f"{title}\n\na,1,ms\nb,2,ms\n")
        return opvet.record_speed(tmp_path / "run.csv", baseline)

    assert record("Nightly timings\nRun 5").summary == "recorded 2 benchmarks"
    for title in ("Nightly timings,,", "Timings, nightly"):
        assert "if it is a title" in record(title).findings[0].message


def test_units_are_converted_or_refused(tmp_path, baseline):
    def write(text):
        (tmp_path / "run.csv").write_text(text)
        return tmp_path / "run.csv"

    assert opvet.record_speed(write("a,1,ms\nb,2,GB/s"), baseline)
    assert opvet.gate_speed(write("a,1000,us\nb,9000,MB/s"), baseline)
    assert [f.subject for f in opvet.gate_speed(write("a,1,ms\nb,900,MB/s"), baseline).findings] == ["b"]
    assert opvet.gate_speed(write("a,1,cycles\nb,2,GB/s"), baseline).verdict == "invalid"


def test_margins_on_the_command_line(perf):
    perf("record", {"a": 1, "b=1": 1})
    assert perf("gate", {"a": 1, "b=1": 1}, "--margin", "5")["verdict"] == "inconclusive"
    assert perf("gate", {"a": 1, "b=1": 3}, "--margin", "90%", "--margin", "b=*=400")["verdict"] == "pass"
    for bad in ("nan", "-3", "inf", "x", "c=5"):
        assert perf("gate", {"a": 1, "b=1": 1}, f"--margin={bad}")["verdict"] == "invalid"


@pytest.mark.parametrize(
    "text", ["", "{", "[]", '{"benchmarks": []}', '{"format": "opvet perf baseline", "version": 2, "machines": {}}']
)
def test_a_file_that_is_no_baseline_is_left_alone(perf, baseline, text):
    baseline.write_text(text)
    for verb, *flags in (["gate", "--update"], ["record"]):
        assert found(perf(verb, {"a": 1}, *flags)) == [("invalid", "base.json")]
    assert baseline.read_text() == text


def test_concurrent_writers_lose_nothing(tmp_path, baseline):
    def record(i):
        (tmp_path / f"{i}.csv").write_text(f"b{i},1")
        subprocess.run(shlex.split(f"opvet perf record {i}.csv --baseline base.json"), check=True, capture_output=True)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(record, range(16)))
    assert opvet.gate_speed(tmp_path.glob("*.csv"), baseline).passed
    assert len(list(tmp_path.iterdir())) == 17


def test_every_real_file(samples, baseline):
    invalid = {
        "bencher_failmix.xml": 2,
        "conv_duplicate_names.xml": 12,
        "bencher_v1_10_error_skip_bigo.json": 1,
        "bencher_v2_failure.json": 1,
        "perf_test_numbers.json": 5,
    }
    for file in (samples / "benchmarks").glob("*/*"):
        baseline.unlink(missing_ok=True)
        assert len(opvet.record_speed(file, baseline).findings) == invalid.get(file.name, 0), file
        assert file.name in invalid or opvet.gate_speed(file, baseline), file


def test_a_real_series_of_unchanged_kernels(samples, baseline):
    first, *later = sorted((samples / "benchmarks" / "unchanged-kernels").iterdir())
    assert opvet.record_speed(first, baseline)
    assert sum(opvet.gate_speed(file, baseline, update=True).passed for file in later) >= 17
