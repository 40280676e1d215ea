// Bundle adjustment on a scene small enough to watch. The server's engine solves it on each change.
import { pointScene, structure } from "../viewer/adjustment";
import type { Report } from "../viewer/data";
import { card, cards, element, figure, note } from "../viewer/dom";
import { BLUE, GREY, INK, ORANGE, RED, costCurve, dot, label, sheet, stroke } from "../viewer/drawing";
import { button, field, menu } from "./controls";
import { ask, attempt } from "./server";

interface Answer {
  /** Rows of the image, the observed pixel and the predicted one. */
  observations: number[][];
  report: Report;
}

const SLIDERS = {
  spoil: { name: "Spoil guess", min: 0, max: 0.5, step: 0.01, value: 0.15 },
  outliers: { name: "Outliers", min: 0, max: 12, step: 1, value: 0 },
  noise_px: { name: "Noise, px", min: 0.1, max: 3, step: 0.1, value: 0.5 },
  arc_deg: { name: "Arc, degrees", min: 5, max: 180, step: 5, value: 60 },
  cameras: { name: "Cameras", min: 2, max: 16, step: 1, value: 5 },
};
const ALL_STEPS = 200;

function images(observations: number[][], count: number): HTMLElement {
  const panes = Array.from({ length: count }, (_, image) => {
    const { canvas, pen } = sheet(480, 360, `Image ${image}`);
    pen.lineWidth = 3;
    for (const [, u, v, x, y] of observations.filter((row) => row[0] === image)) {
      stroke(
        pen,
        [
          [u, v],
          [x, y],
        ],
        ORANGE,
      );
      dot(pen, u, v, 5, BLUE);
    }
    return canvas;
  });
  return card(
    "What the cameras see",
    element("div", "panes", ...panes),
    note("Blue dots were observed, and orange lines lead to where the guess puts them."),
  );
}

function spectrum(eigenvalues: number[], nulls: number): HTMLElement {
  const { canvas, pen } = sheet(400, 190, "The eigenvalues of the normal equations");
  const height = (value: number) => 170 - 8 * (Math.log10(Math.max(value, 1e-12)) + 12);
  for (const power of [-12, -6, 0, 6]) {
    stroke(
      pen,
      [
        [40, height(10 ** power)],
        [395, height(10 ** power)],
      ],
      GREY,
    );
    label(pen, `1e${power}`, 36, height(10 ** power), "right", INK);
  }
  eigenvalues.forEach((value, i) =>
    dot(pen, 46 + (345 * i) / eigenvalues.length, height(value), 2, i < nulls ? RED : BLUE),
  );
  return card(
    "The spectrum of JᵀJ",
    canvas,
    note(`${nulls} of ${eigenvalues.length} eigenvalues are zero: moves that no image notices.`),
  );
}

function describe({ result: { solve, rms_px } }: Report): string {
  const steps = `${solve?.num_iters ?? 0} ${solve?.num_iters === 1 ? "step" : "steps"}`;
  return `${steps} of ${solve?.linear_solver ?? "no solver"}, RMS ${figure(rms_px)} px${solve?.converged ? ", converged" : ""}`;
}

export function sandboxPage(): HTMLElement {
  const [status, failure, outcome] = [element("strong", ""), element("p", "failure"), element("div", "")];
  const menus = {
    linear_solver: menu(["schur-dense", "dense"], ["Schur", "dense"]),
    gauge: menu(["free", "first-camera"], ["free", "fixed"]),
    loss: menu(["none", "huber:1", "cauchy:1", "auto"], ["squared", "Huber", "Cauchy", "auto"]),
  };
  const sliders = Object.entries(SLIDERS).map(([key, { name, ...range }]) => {
    const input = Object.assign(element("input", ""), { type: "range" });
    for (const [attribute, value] of Object.entries(range)) input.setAttribute(attribute, String(value));
    const view = field(name, input);
    const shown = view.firstChild as HTMLElement;
    input.oninput = () => (shown.textContent = `${name}: ${input.value}`);
    input.dispatchEvent(new Event("input"));
    return { key, input, view };
  });
  let [steps, latest] = [0, 0];

  function solveTo(wanted: number): void {
    const ticket = ++latest;
    steps = wanted;
    attempt(failure, async () => {
      const scene = Object.fromEntries(sliders.map(({ key, input }) => [key, input.valueAsNumber]));
      const chosen = Object.fromEntries(Object.entries(menus).map(([key, { value }]) => [key, value]));
      const options = {
        ...chosen,
        max_iters: String(steps),
        pixel_sigma: String(scene.noise_px),
        covariance_gauge: chosen.gauge === "free" ? "minimum-trace" : "fixed",
      };
      const { observations, report } = await ask<Answer>("sandbox", { ...scene, options });
      if (ticket !== latest || !report.scene) return;
      const { analysis, findings = [] } = report.result;
      status.textContent = describe(report);
      outcome.replaceChildren(
        images(observations, scene.cameras),
        cards(
          report.result.solve?.costs && card("Cost by step", costCurve(report.result.solve.costs)),
          analysis?.spectrum && spectrum(analysis.spectrum.eigenvalues, analysis.spectrum.null),
          card("Findings", ...(findings.length ? findings.map((one) => note(one.message)) : [note("None.")])),
        ),
        pointScene(report.scene, 10),
        structure(report.scene),
      );
    });
  }

  for (const control of [...Object.values(menus), ...sliders.map((one) => one.input)])
    control.onchange = () => solveTo(steps);
  status.role = "status";
  solveTo(0);
  return element(
    "div",
    "",
    card(
      "Cameras on an arc round 30 points",
      element(
        "div",
        "fields narrow",
        ...sliders.map((one) => one.view),
        field("Linear solver", menus.linear_solver),
        field("Gauge", menus.gauge),
        field("Loss", menus.loss),
      ),
    ),
    element(
      "div",
      "actions",
      button("Step", () => solveTo(Math.min(steps + 1, ALL_STEPS)), "main"),
      button("Solve", () => solveTo(ALL_STEPS)),
      button("Back to the guess", () => solveTo(0)),
      status,
    ),
    failure,
    outcome,
  );
}
