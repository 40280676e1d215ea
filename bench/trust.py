"""Whether verdicts and sigmas hold, on seeded random captures across workflows, lenses and faults."""

import argparse
import sys
import tempfile
from collections import Counter, defaultdict
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import numpy as np

from captures import BLEMISHES, draw_capture, errors_in_sigmas
from common import rayfit
from lenses import Array


def run(seed: int) -> tuple[str, str, Any, dict[str, Array]]:
    capture = draw_capture(seed)
    with tempfile.TemporaryDirectory() as folder:
        report = rayfit("calibrate", *capture.write(Path(folder)), "--threads", 1, may_fail=True)
    errors = errors_in_sigmas(capture, report) if report["verdict"] != "failed" else {}
    models = "/".join(camera["model"] for camera in report["cameras"])
    codes = ",".join(sorted({finding["code"] for finding in report["findings"]}))
    return (
        capture.fault,
        report["verdict"],
        f"{seed} {capture.workflow} {capture.lens} {capture.fault}: {models} {codes}",
        errors,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0)
    options = parser.parse_args()
    with Pool() as pool:
        results = pool.map(run, range(options.first, options.first + options.count), 5)
    verdicts: dict[str, Counter[str]] = defaultdict(Counter)
    covered: dict[str, list[float]] = defaultdict(list)
    wrong = 0
    for fault, verdict, label, errors in results:
        verdicts[fault][verdict] += 1
        if fault in BLEMISHES and verdict != "good":
            print(f"sound but {verdict}: {label}")
        for group, sigmas in errors.items():
            # The projection's sigma is an RMS length, so 1.96 of it covers more than 95%.
            for key in (group, *(("all", f"all, {fault}") if group != "projection" else ())):
                covered[key].extend(sigmas[:: 1 + 12 * (group == "projection")] < 1.96)
            if verdict == "good" and sigmas.max() > 5:
                wrong += group in ("projection", "handeye")
                print(f"good but {group} is {sigmas.max():.1f} sigmas off: {label}")
    for fault, counts in sorted(verdicts.items()):
        share = f"{np.mean(covered[f'all, {fault}']):.1%}" if covered[f"all, {fault}"] else ""
        print(
            f"{fault:16}{counts['good']:4} good{counts['weak']:4} weak{counts['failed']:4} failed {share:>7}"
        )
    print(
        "inside 95% intervals:",
        ", ".join(f"{key} {np.mean(v):.1%}" for key, v in covered.items() if "," not in key),
    )
    sound = sum((verdicts[name] for name in set(BLEMISHES)), Counter())
    good_share = sound["good"] / sound.total()
    print(
        f"{good_share:.1%} of {sound.total()} sound captures are good; {wrong} good results are over 5 sigmas off"
    )
    sys.exit(bool(wrong or good_share < 0.95 or not 0.92 <= np.mean(covered["all"]) <= 0.98))


if __name__ == "__main__":
    main()
