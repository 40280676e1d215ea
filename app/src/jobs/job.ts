// A page that sets up a job, follows it, and shows its result.
import type { Report } from "../viewer/data";
import { card, element } from "../viewer/dom";
import { viewer } from "../viewer/viewer";
import { button, download, field, menu, textBox } from "./controls";
import { type Schema, optionsForm } from "./options";
import { picker } from "./picker";
import { ask, attempt } from "./server";

interface State {
  is_running: boolean;
  exit_status: number;
  log: string | null;
}

const CALIBRATION_FILES = {
  inputs: ["Photos or corners", "a folder of photos for each camera, or tables"],
  poses: ["Robot poses", "for hand-eye"],
  laser_images: ["Laser photos", "for a laser plane"],
  stripes: ["Stripes", "a table, in place of laser photos"],
  init: ["Starting values", "a result, or any camera file"],
};
const ADJUSTMENT_FILES = {
  inputs: ["Reconstruction", "a COLMAP folder, or a Bundler, NVM, BAL or g2o file"],
  positions: ["Camera positions", "a table, as from GPS"],
};
const DATA_TAG = 'id="data">';
const FORMATS = {
  "ros.yaml": "ROS",
  "opencv.yml": "OpenCV YAML",
  "opencv.xml": "OpenCV XML",
  "opencv.json": "OpenCV JSON",
  "camchain.yaml": "Kalibr",
  "mrcal.cameramodel": "mrcal",
  "cameras.txt": "COLMAP",
  "result.json": "rayfit",
};

function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

async function follow(status: HTMLElement): Promise<State> {
  for (;;) {
    const state = await ask<State>("state");
    if (!state.is_running) return state;
    status.textContent = state.log?.trim().split("\n").at(-1) || "reading…";
    await new Promise((resume) => setTimeout(resume, 100));
  }
}

function complaints({ log }: State): string {
  const lines = (log ?? "").split("\n").filter((line) => line.startsWith("rayfit: "));
  return lines.map((line) => line.slice("rayfit: ".length)).join("\n") || "The job ended without a result.";
}

function takeAway(page: string, command: string, hasCameras: boolean): HTMLElement {
  const [format, remark] = [menu(Object.keys(FORMATS), Object.values(FORMATS)), element("p", "failure")];
  const slack = textBox("max refit px: 0.25");
  slack.ariaLabel = "max_refit_px";
  const save = async () => {
    const { files, remarks } = await ask<{ files: Record<string, string>; remarks: string[] }>("export", {
      name: format.value,
      options: slack.value ? { max_refit_px: slack.value } : {},
    });
    for (const [name, content] of Object.entries(files)) download(name, content);
    remark.textContent = remarks.join(" ");
  };
  format.ariaLabel = "Camera format";
  return card(
    "Take it with you",
    element(
      "div",
      "actions",
      hasCameras && format,
      hasCameras && slack,
      hasCameras && button("Download cameras", () => attempt(remark, save)),
      button("Download report", () => download("report.html", page)),
      button("Copy command", () => attempt(remark, () => navigator.clipboard.writeText(command))),
    ),
    element("pre", "", command),
    remark,
  );
}

export function jobPage(schema: Schema, adjusts: boolean): HTMLElement {
  const pickers = Object.entries(adjusts ? ADJUSTMENT_FILES : CALIBRATION_FILES).map(
    ([key, [title, help]]) => ({ key, ...picker(title, help) }),
  );
  const [form, output] = [optionsForm(schema, adjusts), textBox("a new name")];
  const [status, failure, outcome] = [
    element("span", "note"),
    element("p", "failure"),
    element("div", "outcome"),
  ];
  const skipped = new Set<string>();
  let lastFiles = "";

  async function solve(): Promise<void> {
    const files = Object.fromEntries(pickers.map(({ key, chosen }) => [key, [...chosen]]));
    if (files.inputs.length === 0)
      throw new Error(`Choose ${adjusts ? "a reconstruction" : "photos or corners"} first.`);
    if (JSON.stringify(files.inputs) !== lastFiles) skipped.clear();
    lastFiles = JSON.stringify(files.inputs);
    const options = { ...form.values(), ...(skipped.size > 0 && { skip_views: [...skipped].join(",") }) };
    const { command } = await ask<{ command: string[] }>("run", {
      adjusts,
      ...files,
      options,
      output: output.value.trim(),
    });
    // A result with views switched off stays, faded, so that a bad choice can be undone.
    if (skipped.size === 0) outcome.replaceChildren();
    outcome.classList.add("stale");
    [run.disabled, cancel.hidden] = [true, false];
    const state = await follow(status).finally(() => ([run.disabled, cancel.hidden] = [false, true]));
    status.textContent = state.exit_status < 0 ? "Stopped." : "";
    if (state.exit_status < 0) return;
    if (state.exit_status > 0) {
      failure.scrollIntoView();
      throw new Error(complaints(state));
    }
    const page = (await ask<Record<string, string>>("report"))["report.html"];
    const data = page.indexOf(DATA_TAG) + DATA_TAG.length;
    const report = JSON.parse(page.slice(data, page.indexOf("<", data))) as Report;
    const line = [...command, ...(adjusts ? [] : ["-o", "calibration"])].map(quoted).join(" ");
    outcome.classList.remove("stale");
    outcome.replaceChildren(
      takeAway(page, line, !adjusts),
      viewer(report, { skipped, again: button("Solve again", start) }),
    );
    outcome.scrollIntoView();
  }

  const start = () => attempt(failure, solve);
  const run = button(adjusts ? "Adjust" : "Calibrate", start, "main");
  const cancel = button("Cancel", () => attempt(failure, () => ask("cancel")));
  cancel.hidden = true;
  status.role = "status";
  failure.role = "alert";
  const saving = adjusts && field("Save as", output, "in the app's folder; without one, nothing is saved");
  return element(
    "div",
    "",
    card("Input", element("div", "fields", ...pickers.map((one) => one.view), saving)),
    card("Options", form.view),
    element("div", "actions", run, cancel, status),
    failure,
    outcome,
  );
}
