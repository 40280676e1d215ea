// The list of views, and the chosen one's photos with their corners and residuals.
import { type Calibration, type Epipolar, type Report, type View, floats, rows } from "./data";
import { card, cards, element, figure, note, section, table, tableRow } from "./dom";
import { type Point, RED, dot, roundDown, sheet, stroke } from "./drawing";

const GREEN = "#2ee59d";
const YELLOW = "#ffd21f";
const CYAN = "#00b8e6";

interface Click {
  camera: number;
  pixel: Point;
}

/** Blends the curves of the four nodes round a place, given as shares of the image. */
function epipolarCurve({ columns, rows, steps, pixels }: Epipolar, across: number, down: number): Point[] {
  const all = floats(pixels);
  const [x, y] = [
    Math.min(Math.max(across, 0), 0.9999) * (columns - 1),
    Math.min(Math.max(down, 0), 0.9999) * (rows - 1),
  ];
  return Array.from({ length: steps }, (_, step) => {
    const point: Point = [0, 0];
    for (const row of [Math.floor(y), Math.floor(y) + 1])
      for (const column of [Math.floor(x), Math.floor(x) + 1])
        for (const k of [0, 1])
          point[k] +=
            (1 - Math.abs(x - column)) *
            (1 - Math.abs(y - row)) *
            all[2 * ((row * columns + column) * steps + step) + k];
    return point;
  });
}

/** In the app, views can be switched off for the next run. They are named by # and their index. */
export interface Switches {
  skipped: Set<string>;
  again: HTMLElement;
}

function switchFor(view: View, index: number, { skipped }: Switches): HTMLElement {
  const box = Object.assign(element("input", ""), {
    type: "checkbox",
    checked: !skipped.has(`#${index}`),
    ariaLabel: `Use ${view.name}`,
  });
  box.onchange = () => skipped.delete(`#${index}`) || skipped.add(`#${index}`);
  return box;
}

function sortableList(views: View[], choose: (view: number) => void, switches?: Switches): HTMLElement {
  const keys = { View: "name", Corners: "corners", "RMS px": "rms_px", "Worst px": "max_px" } as const;
  const lines = views.map((view, index) => {
    const row = tableRow([
      element("button", "", view.name),
      String(view.corners ?? "–"),
      view.rms_px?.toFixed(3) ?? "–",
      view.max_px?.toFixed(2) ?? "–",
    ]);
    if (switches) row.cells[0].prepend(switchFor(view, index, switches));
    row.onclick = () => {
      for (const line of lines) line.row.classList.toggle("chosen", line.row === row);
      choose(index);
    };
    return { view, row };
  });
  const buttons = Object.entries(keys).map(([title, key]) => {
    const button = element("button", "", title);
    button.onclick = () => {
      const sign = button.className === "down" || (!button.className && key === "name") ? 1 : -1;
      for (const other of buttons) other.className = other !== button ? "" : sign > 0 ? "up" : "down";
      lines.sort(
        ({ view: a }, { view: b }) =>
          sign *
          (key === "name"
            ? a.name.localeCompare(b.name, "en", { numeric: true })
            : (a[key] ?? 0) - (b[key] ?? 0)),
      );
      for (const { row } of lines) list.tBodies[0].append(row);
    };
    return button;
  });
  const list = table(buttons, []);
  buttons[2].click();
  lines[0].row.click();
  return element("div", "card list", list);
}

export function views(
  report: Report,
  calibration: Calibration,
  corners: Float32Array[],
  switches?: Switches,
): HTMLElement | false {
  const { cameras, views = [], rms_px } = report.result;
  const stripes = rows(calibration.stripes, 4);
  const photos = cards();

  function picture(camera: number, view: number, click?: Click): HTMLElement | false {
    const { name, size } = cameras[camera];
    const candidates = report.photos.filter((one) => one.camera === name && one.view_index === view);
    const photo =
      candidates.find((one) => one.view === views[view].name) ??
      candidates.find((one) => !one.reason) ??
      candidates.at(0);
    const own = corners.filter((corner) => corner[0] === camera && corner[1] === view);
    if (!size?.[0] || (!photo && own.length === 0)) return false;
    const { canvas, pen, unit } = sheet(...size, `View ${views[view].name} of ${name}`);
    const scale = Math.max(roundDown((8 * unit) / Math.max(rms_px ?? 1, 0.001)), 1);
    canvas.className = "photo";
    if (photo?.jpeg) canvas.style.backgroundImage = `url("data:image/jpeg;base64,${photo.jpeg}")`;
    pen.fillStyle = "#00000059"; // so that marks stand out on white squares too
    pen.fillRect(0, 0, ...size);
    pen.translate(0.5, 0.5);
    pen.lineWidth = 1.3 * unit;
    for (const [c, v, x, y] of stripes) if (c === camera && v === view) dot(pen, x, y, 0.7 * unit, "#ff3df2");
    for (const [, , u, v, du, dv, used] of own) {
      stroke(
        pen,
        [
          [u, v],
          [u + (used ? scale : 1) * du, v + (used ? scale : 1) * dv],
        ],
        used ? YELLOW : RED,
      );
      dot(pen, u, v, (used ? 1.6 : 2.8) * unit, used ? GREEN : RED);
    }
    if (click?.camera === camera) dot(pen, ...click.pixel, 2.5 * unit, CYAN);
    const pair = calibration.epipolar.find(({ from, to }) => from === click?.camera && to === camera);
    const from = pair && cameras[pair.from].size;
    if (click && pair && from) {
      stroke(pen, epipolarCurve(pair, click.pixel[0] / (from[0] - 1), click.pixel[1] / (from[1] - 1)), CYAN);
      canvas.ariaLabel += ", with an epipolar line";
    }
    canvas.onclick = ({ offsetX, offsetY }) =>
      show(view, {
        camera,
        pixel: [
          (offsetX / canvas.clientWidth) * size[0] - 0.5,
          (offsetY / canvas.clientHeight) * size[1] - 0.5,
        ],
      });
    return card(
      `${name}: ${photo?.view ?? views[view].name}`,
      canvas,
      note(photo?.reason ?? `Residuals are drawn ×${figure(scale)}; red corners were set aside.`),
    );
  }

  function show(view: number, click?: Click): void {
    photos.replaceChildren(...cameras.flatMap((_, camera) => picture(camera, view, click) || []));
  }

  return (
    views.length > 0 &&
    section(
      "Views",
      calibration.epipolar.length > 0 && note("Click in a photo to see its epipolar line in the others."),
      element("div", "views", sortableList(views, show, switches), photos),
      switches && element("p", "note", switches.again, " without the views that are not ticked."),
    )
  );
}

export function unusedPhotos({ photos }: Report): HTMLElement | false {
  const unused = photos.filter((photo) => photo.reason);
  const shown = unused.slice(0, 60).map(({ camera, view, reason = "", jpeg }) => {
    const image = element("img", "");
    if (jpeg) Object.assign(image, { src: `data:image/jpeg;base64,${jpeg}`, alt: "", loading: "lazy" });
    return card(`${camera}: ${view}`, jpeg && image, note(reason));
  });
  const rest = unused.length > shown.length && note(`The first ${shown.length} of ${unused.length}.`);
  return shown.length > 0 && section("Photos without a board or stripe", rest, cards(...shown));
}
