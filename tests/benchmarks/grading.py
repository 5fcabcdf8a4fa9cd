"""Time `fnlab grade` against stock nbgrader. Run it with `make bench-grading [UNIT=4]`."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.course import UNITS, copy_course, read_auto_scores, use_stock_nbgrader
from tests.sample_class import write_class

BASELINE_CLASS_SIZE = 20


def measure_seconds(root, *command):
    start = time.perf_counter()
    subprocess.run(command, cwd=root, check=True, capture_output=True)
    return time.perf_counter() - start


def measure_peak_megabytes(root, *command):
    """Sample the memory of all the command's processes. That slows it, so it is not timed."""
    peak_bytes = 0
    process = psutil.Popen(command, cwd=root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            processes = [process, *process.children(recursive=True)]
            peak_bytes = max(peak_bytes, sum(item.memory_full_info().pss for item in processes))
        with suppress(psutil.TimeoutExpired):
            process.wait(1)
    return peak_bytes / 1e6


def create_course(directory, unit, class_size):
    root = copy_course(directory, [unit])
    write_class(root / "submitted", unit, class_size)
    subprocess.run(["fnlab", "release"], cwd=root, check=True, capture_output=True)
    return root


def main(unit_number, class_sizes):
    unit = UNITS[unit_number - 1]
    print(f"{unit}, on {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as directory:
        stock_root = create_course(Path(directory, "stock"), unit, BASELINE_CLASS_SIZE)
        use_stock_nbgrader(stock_root)
        stock_seconds = measure_seconds(stock_root, "nbgrader", "autograde", unit)
        print(f"stock nbgrader, {BASELINE_CLASS_SIZE:>3} submissions: {stock_seconds:6.1f} s")
        for class_size in class_sizes:
            root = create_course(Path(directory, str(class_size)), unit, class_size)
            (root / "submitted").rename(root / "download")
            command = "fnlab", "grade", unit, "download", "--out", "marks"
            seconds = measure_seconds(root, *command)
            regrade_seconds = measure_seconds(root, *command)
            scores = read_auto_scores(root, unit)
            assert len(scores) == class_size
            assert read_auto_scores(stock_root, unit).items() <= scores.items()
            line = f"fnlab grade,    {class_size:>3} submissions: {seconds:6.1f} s"
            line += f"; unchanged, {regrade_seconds:.1f} s"
            if class_size == BASELINE_CLASS_SIZE:
                megabytes = measure_peak_megabytes(root, *command, "--force")
                line += f"; {megabytes:.0f} MB; {stock_seconds / seconds:.1f}x, target 4x"
            print(line, flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), [int(size) for size in sys.argv[2:]] or [BASELINE_CLASS_SIZE, 200])
