// Canvases in the units of their content, and the plots that several parts use.
import { element, figure } from "./dom";

export const INK = "#1c2733";
export const BLUE = "#2166c4";
export const ORANGE = "#e8710a";
export const RED = "#d92d20";
export const GREY = "#dfe4ea";
export type Pen = CanvasRenderingContext2D;
export type Point = [number, number];

const SHARPNESS = 1200;

/** `unit` is the content's length of about one pixel on the screen. */
export function sheet(
  width: number,
  height: number,
  label: string,
): { canvas: HTMLCanvasElement; pen: Pen; unit: number } {
  const canvas = element("canvas", "");
  const scale = SHARPNESS / Math.max(width, height);
  canvas.width = Math.round(width * scale);
  canvas.height = Math.round(height * scale);
  canvas.role = "img";
  canvas.ariaLabel = label;
  const pen = canvas.getContext("2d") as Pen;
  const unit = width / 400;
  pen.scale(scale, scale);
  pen.lineWidth = unit;
  pen.font = `${11 * unit}px system-ui, sans-serif`;
  return { canvas, pen, unit };
}

/** A point that is not finite breaks the line. */
export function stroke(pen: Pen, points: Point[], colour: string): void {
  pen.strokeStyle = colour;
  pen.beginPath();
  let isDown = false;
  for (const [x, y] of points) {
    if (isDown) pen.lineTo(x, y);
    else pen.moveTo(x, y);
    isDown = Number.isFinite(x + y);
  }
  pen.stroke();
}

export function dot(pen: Pen, x: number, y: number, radius: number, colour: string): void {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

export function label(
  pen: Pen,
  text: string,
  x: number,
  y: number,
  align: CanvasTextAlign = "center",
  colour = INK,
): void {
  pen.fillStyle = colour;
  pen.textAlign = align;
  pen.textBaseline = "middle";
  pen.fillText(text, x, y);
}

/** From pale yellow at 0 to deep red at 1. */
export function heat(share: number): string {
  const t = Math.min(Math.max(share, 0), 1);
  return `hsl(${55 - 55 * t} ${90 - 15 * t}% ${93 - 43 * t}%)`;
}

/** 1, 2 or 5 times a power of ten, at most `value`. */
export function roundDown(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([5, 2].find((step) => step * power <= value) ?? 1);
}

export function costCurve(costs: number[]): HTMLCanvasElement {
  const { canvas, pen } = sheet(400, 190, "The cost after each step");
  const logs = costs.map((cost) => Math.log10(Math.max(cost, 1e-30)));
  const low = logs.reduce((a, b) => Math.min(a, b));
  const high = logs.reduce((a, b) => Math.max(a, b), low + 0.01);
  for (let k = 0; k <= 3; k++) {
    const y = 160 - 50 * k;
    stroke(
      pen,
      [
        [62, y],
        [392, y],
      ],
      GREY,
    );
    label(pen, figure(10 ** (low + ((high - low) * k) / 3), 4), 56, y, "right");
  }
  const steps = Math.max(costs.length - 1, 1);
  const points = logs.map((value, i): Point => [
    66 + (320 * i) / steps,
    160 - (150 * (value - low)) / (high - low),
  ]);
  pen.lineWidth = 2;
  stroke(pen, points, BLUE);
  points.forEach(([x, y], i) => {
    if (steps < 60) dot(pen, x, y, 2.5, BLUE);
    if (i % Math.ceil(steps / 8) === 0) label(pen, String(i), x, 178);
  });
  return canvas;
}

/** Of lengths in pixels, on a logarithmic axis. */
export function histogram(series: { name: string; colour: string; values: number[] }[]): HTMLCanvasElement {
  const [first, decades, bins] = [-3, 7, 56];
  const { canvas, pen } = sheet(400, 240, "How many residuals have each length");
  const counts = series.map(({ values }) => {
    const filled = new Array<number>(bins).fill(0);
    for (const value of values.filter(Number.isFinite))
      filled[Math.min(Math.max(Math.floor(((Math.log10(value) - first) * bins) / decades), 0), bins - 1)]++;
    return filled;
  });
  const tallest = Math.max(...counts.flat(), 1);
  series.forEach(({ name, colour }, k) => {
    label(pen, `■ ${name}`, 20 + 80 * k, 10, "left", colour);
    pen.globalAlpha = 0.7;
    counts[k].forEach((count, i) =>
      pen.fillRect(20 + (350 * i) / bins, 215, 350 / bins - 1, (-190 * count) / tallest),
    );
    pen.globalAlpha = 1;
  });
  stroke(
    pen,
    [
      [20, 215],
      [370, 215],
    ],
    INK,
  );
  for (let k = 0; k < decades; k++) label(pen, figure(10 ** (first + k)), 20 + 50 * k, 229);
  label(pen, "px", 370, 229);
  return canvas;
}
