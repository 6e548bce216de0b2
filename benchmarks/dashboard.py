"""Times the dashboard in Chromium, with 10,000 records and 5,000 concepts."""

import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import generate

sys.path.append(str(Path(__file__).parent.parent / "tests"))
import browsing

# It returns once the browser has drawn a frame.
_PAINTED = "requestAnimationFrame(() => setTimeout(arguments[0]))"
_ROUTES = ("", "#/timeline", "#/page/area-3/concept-300", "#/graph", "#/search/invoice%20retry")

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        root, extra = Path(scratch, "project"), Path(scratch, "concepts")
        Path(scratch, "gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n")
        os.environ |= {
            "GIT_CONFIG_GLOBAL": f"{scratch}/gitconfig",
            "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
        }
        generate.records(root, 10_000)
        generate.concepts(extra, 5_000)
        shutil.copytree(extra, root / "knowledge", dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git"))
        started = time.perf_counter()
        subprocess.run(["okf", "dashboard"], cwd=root, check=True, capture_output=True)
        page = root / "knowledge/dashboard/index.html"
        print(f"writing it, with no cache: {time.perf_counter() - started:.1f} s, {page.stat().st_size / 1e6:.0f} MB")
        driver = browsing.start()
        try:
            for route in _ROUTES:
                times = []
                for _ in range(5):
                    driver.get("about:blank")
                    started = time.perf_counter()
                    driver.get(page.as_uri() + route)
                    driver.execute_async_script(_PAINTED)
                    times.append(time.perf_counter() - started)
                print(f"opening at {route or 'the overview'}: {statistics.median(times):.2f} s")
        finally:
            driver.quit()
