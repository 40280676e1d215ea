// Three pictures of each camera's image: where corners were, what the lens does, and how surely.
import { type Calibration, type Camera, type Grid, type Lens, quantile, rows } from "./data";
import { card, cards, figure, note, section } from "./dom";
import { BLUE, GREY, RED, dot, heat, label, roundDown, sheet, stroke } from "./drawing";

type Size = [number, number];

function coverage(name: string, size: Size, corners: Float32Array[]): HTMLElement {
  const { canvas, pen, unit } = sheet(...size, "Where corners were seen");
  for (const [, , u, v, , , used] of corners)
    dot(pen, u, v, (used ? 1.2 : 2.2) * unit, used ? `${BLUE}${corners.length > 5000 ? "50" : "a0"}` : RED);
  return card(`${name}: coverage`, canvas, note("Every corner seen; red ones were set aside."));
}

function distortion(name: string, size: Size, lens: Lens): HTMLElement {
  const { canvas, pen, unit } = sheet(...size, "The lens's distortion");
  const nodes = rows(lens.distortion, 4);
  const lengths = nodes.map(([u, v, x, y]) => Math.hypot(u - x, v - y));
  const scale = roundDown(Math.min(size[0] / 20 / quantile(lengths, 0.7), 100));
  nodes.forEach(([u, v, x, y], i) => {
    const shown = Math.min(scale, size[0] / 10 / lengths[i]);
    stroke(
      pen,
      [
        [u, v],
        [u + shown * (x - u), v + shown * (y - v)],
      ],
      BLUE,
    );
    dot(pen, u, v, 1.4 * unit, Number.isFinite(lengths[i]) ? BLUE : RED);
  });
  const text = `Where undistorting moves each dot, drawn ×${figure(scale)}; at most ${figure(quantile(lengths, 1))} px. The longest lines are cut, and red dots have no place in a pinhole's picture.`;
  return card(`${name}: distortion`, canvas, note(text));
}

function uncertainty(name: string, size: Size, grid: Grid, advice = ""): HTMLElement {
  const { canvas, pen } = sheet(...size, "The uncertainty of projection");
  const [width, height] = [size[0] / (grid[0].length - 1), size[1] / (grid.length - 1)];
  grid.forEach((line, row) =>
    line.forEach((sigma, column) => {
      pen.fillStyle = sigma === null ? GREY : heat((Math.log10(sigma) + 1) / 2.5);
      pen.fillRect((column - 0.5) * width, (row - 0.5) * height, 1.02 * width, 1.02 * height);
    }),
  );
  for (let row = 1; row < grid.length; row += 2)
    for (let column = 1; column < grid[row].length; column += 2)
      label(pen, figure(grid[row][column], 2), column * width, row * height);
  return card(
    `${name}: uncertainty`,
    canvas,
    note(`One sigma of a ray's pixel; grey is unknown. ${advice && `To narrow this map: ${advice}`}`),
  );
}

export function lenses(cameras: Camera[], calibration: Calibration, corners: Float32Array[]): HTMLElement {
  const pictures = cameras.flatMap(({ name, size, projection_sigma: map }, c) =>
    size?.[0]
      ? [
          corners.length > 0 &&
            coverage(
              name,
              size,
              corners.filter((corner) => corner[0] === c),
            ),
          distortion(name, size, calibration.lenses[c]),
          map && uncertainty(name, size, map.grid_px, map.next_view),
        ]
      : [],
  );
  return section("Over the image", cards(...pictures));
}
