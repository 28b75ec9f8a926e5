"""What reports cost: writing each format for 10,000 findings, and opening and filtering the page in Chromium."""

import random
import re
import subprocess
import tempfile
import time
from pathlib import Path

FINDINGS = 10_000

PROBE = """<script type="module">
const laidOut = () => (document.body.offsetHeight, performance.now());
const opened = laidOut();
const [first, second] = ["kernel_9876", "kernel_1"].map((value) => {
  const start = performance.now();
  Object.assign(document.getElementById("filter"), { value }).dispatchEvent(new Event("input"));
  return laidOut() - start;
});
document.body.replaceChildren(`opens in ${opened | 0} ms; filters in ${first | 0} ms, then ${second | 0} ms`);
</script>"""


def best_seconds(*args: object) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        done = subprocess.run(["opvet", *map(str, args)], stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
        assert done.returncode == 1, args
    return min(times)


def results(path: Path, level: float) -> Path:
    rows = "".join(f"kernel_{i},{random.gauss(level, 1)},us\n" for i in range(FINDINGS))
    path.write_text("name,time,unit\n" + rows)
    return path


def time_browser(page: Path) -> str:
    page.write_text(page.read_text().replace("</body>", PROBE + "</body>"))
    browser = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={page.parent / 'profile'}"]
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    dom = subprocess.run([*browser, *offline, "--dump-dom", page.as_uri()], capture_output=True, text=True, check=True)
    return re.findall("<body[^>]*>([^<]*)", dom.stdout)[0].strip()


def main(folder: Path) -> None:
    random.seed(0)
    baseline = ["--baseline", folder / "baseline.json"]
    runs = [results(folder / f"{run}.csv", 100) for run in range(20)]
    subprocess.run(["opvet", "perf", "record", *runs, *baseline], stdout=subprocess.DEVNULL, check=True)
    gate = ["perf", "gate", results(folder / "slow.csv", 150), *baseline]
    print(f"perf gate, {FINDINGS:,} findings, no file: {best_seconds(*gate):.2f} s")
    for name in ("junit", "markdown", "html"):
        path = folder / f"report.{name}"
        print(f"  with --{name}: {best_seconds(*gate, f'--{name}', path):.2f} s, {path.stat().st_size / 1e6:.2f} MB")
    print("the page", time_browser(folder / "report.html"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
