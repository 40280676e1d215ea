"""What default settings add to a bundle adjustment, against `--loss none`.

Both are timed from the start of the solve to the end of the checks, which are also given as a share."""

import argparse
from pathlib import Path

from common import rayfit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path)
    print(
        f"{'':24}{'plain ms':>9}{'steps':>6}{'default':>9}{'steps':>6}{'ratio':>7}{'assess':>7}{'set aside':>10}"
    )
    for source in parser.parse_args().inputs:
        pairs = [
            (rayfit("adjust", source, "--loss", "none"), rayfit("adjust", source)) for _ in range(5)
        ]
        plain, checked = (
            min(pair[k]["timing"]["solve"] + pair[k]["timing"]["assess"] for pair in pairs)
            for k in (0, 1)
        )
        assess = min(report["timing"]["assess"] / report["timing"]["solve"] for _, report in pairs)
        first, second = pairs[0]
        share = len(second["set_aside"]) / sum(second["observations"].values())
        print(
            f"{source.name[:23]:24}{1e3 * plain:9.1f}{first['solve']['num_iters']:6}{1e3 * checked:9.1f}"
            f"{second['solve']['num_iters']:6}{checked / plain:7.2f}{assess:7.0%}{share:10.2%}  {second['verdict']}"
            f"  RMS {first['rms_px']:.3f} -> {second['rms_px']:.3f}"
        )


if __name__ == "__main__":
    main()
