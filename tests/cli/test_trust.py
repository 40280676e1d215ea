"""A tenth of the captures that `bench/run trust` draws."""

import re

import numpy as np

from captures import BLEMISHES, Capture, draw_capture, errors_in_sigmas
from program import ROOT, calibrate


def test_good_results_are_right_and_sound_captures_are_good(tmp_path):
    sound, covered = [], []
    for capture in map(draw_capture, range(100)):
        result = calibrate(capture, tmp_path, status=(0, 3))
        sound += [result["verdict"] == "good"] * (capture.fault in BLEMISHES)
        if result["verdict"] != "good":
            continue
        errors = errors_in_sigmas(capture, result)
        assert max(group.max() for group in errors.values()) < 5, capture
        covered += list(
            np.concatenate([v for group, v in errors.items() if group != "projection"]) < 1.96
        )
    assert np.mean(sound) >= 0.95 and 0.92 <= np.mean(covered) <= 0.98


def test_errors_that_a_view_shares_raise_the_sigmas(tmp_path):
    errors, inflations = [], []
    for seed in range(40):
        capture = Capture(fault="correlated", seed=seed)
        result = calibrate(capture, tmp_path, "--model", "opencv5")
        errors += [
            *errors_in_sigmas(capture, result)["focal"],
            *errors_in_sigmas(capture, result)["centre"],
        ]
        inflations.append(result["uncertainty"]["inflation"])
    # About 120 independent values, whose RMS has a sigma of 0.065.
    assert 0.75 < np.sqrt(np.mean(np.square(errors))) < 1.2 and np.median(inflations) > 2


def test_every_finding_is_documented():
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.c"))
    calls = re.findall(r"(?:result_note|RESULT_FAIL|calibration_fail)\(([^;]*?)\"[A-Z%]", source)
    used = {code for call in calls for code in re.findall(r'"([a-z_]+)"', call)}
    assert len(used) > 50
    assert used <= set(re.findall(r"`([a-z_]+)`", (ROOT / "docs/findings.md").read_text()))
