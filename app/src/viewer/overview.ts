// The verdict, the parameters and the convergence.
import type { Camera, Pose, PoseSigma, Result } from "./data";
import { card, cards, element, figure, note, section, table, withSigma } from "./dom";
import { costCurve } from "./drawing";

const TITLES: Record<string, string> = {
  planar_intrinsics: "Camera calibration",
  single_cam_handeye: "Camera and hand-eye calibration",
  rig_extrinsics: "Rig calibration",
  rig_handeye: "Rig and hand-eye calibration",
  laserline_device: "Camera and laser calibration",
  rig_laserline_device: "Rig and laser calibration",
  rig_handeye_laserline: "Hand-eye and laser calibration",
  bundle_adjustment: "Bundle adjustment",
};
const MEANINGS = {
  good: "The data supports this result.",
  weak: "Read the findings before you use this result.",
  failed: "The data does not support a result.",
};

export function titleOf(result: Result): string {
  if (result.workflow === "bundle_adjustment" && result.observations?.used === 0 && result.solve)
    return "Pose graph";
  return TITLES[result.workflow ?? ""] ?? "Cameras";
}

export function verdict(result: Result): HTMLElement {
  const { verdict, observations, rms_px } = result;
  const fact = (value: string, name: string) => element("div", "", element("strong", "", value), name);
  return element(
    "header",
    "",
    element("h1", "", titleOf(result)),
    verdict && element("p", "", element("span", `verdict ${verdict}`, verdict), MEANINGS[verdict]),
    element(
      "div",
      "facts",
      rms_px != null && fact(`${rms_px.toFixed(3)} px`, "RMS error"),
      result.handeye?.chain_rms_px != null &&
        fact(`${result.handeye.chain_rms_px.toFixed(3)} px`, "through the robot's poses as given"),
      !!observations?.used && fact(observations.used.toLocaleString("en"), "observations"),
      !!observations?.used && fact(observations.rejected.toLocaleString("en"), "set aside"),
      !!result.views?.length &&
        fact(
          String(result.views.filter((view) => view.corners !== 0 && view.rig_from_target).length),
          "views used",
        ),
    ),
    element(
      "ul",
      "findings",
      ...(result.findings ?? []).map((one) =>
        element("li", one.verdict, one.message, element("code", "", one.code)),
      ),
    ),
  );
}

function poseCard(title: string, pose: Pose, sigma?: PoseSigma): HTMLElement {
  const shifts = pose.translation.map((value, k) => [
    `${"xyz"[k]}, mm`,
    ...withSigma(1e3 * value, sigma?.translation_mm[k]),
  ]);
  const turns = pose.rotation.map((value, k) => [
    `q${"xyzw"[k]}`,
    value.toFixed(6),
    sigma?.rotation_deg[k] ? `± ${figure(sigma.rotation_deg[k], 2)}° about ${"xyz"[k]}` : "",
  ]);
  return card(title, table(["", "Value", "Sigma"], [...shifts, ...turns]));
}

function cameraCards(camera: Camera, isInRig: boolean): (HTMLElement | undefined)[] {
  const { name, laser, models, cam_from_rig } = camera;
  const values = Object.entries(camera.params).map(([key, value]) => [
    key,
    ...withSigma(value, camera.sigma?.[key]),
  ]);
  const trials = models?.map((one) => [
    element(
      one.outcome === "chosen" ? "strong" : "span",
      "",
      one.model + (one.held.length ? ` without ${one.held.join(" ")}` : ""),
    ),
    one.held_out_px.toFixed(3),
    one.outcome.replace("_", " ") + (one.one_to_one ? "" : ", folds"),
  ]);
  const heights = (laser?.height_error ?? []).map((one) => [
    `sigma at ${figure(1e3 * one.distance_m)} mm`,
    `${figure(one.sigma_m && 1e3 * one.sigma_m, 2)} mm`,
  ]);
  return [
    card(
      `${name}: ${camera.model}`,
      table(["", "Value", "Sigma"], values),
      note(`${camera.size?.join(" × ") ?? "?"} pixels, RMS ${figure(camera.rms_px)} px`),
    ),
    trials && card(`${name}: models compared`, table(["Model", "Held-out px", ""], trials)),
    isInRig && cam_from_rig?.translation.some(Boolean)
      ? poseCard(`${name}: cam_from_rig`, cam_from_rig, camera.cam_from_rig_sigma)
      : undefined,
    laser &&
      card(
        `${name}: laser plane`,
        table(
          ["", "Value"],
          [
            ...laser.normal.map((value, k) => [`normal ${"xyz"[k]}`, value.toFixed(6)]),
            ["distance", `${(1e3 * laser.distance).toFixed(3)} mm`],
            ["stripe RMS", `${figure(laser.rms_px)} px`],
            ...heights,
          ],
        ),
      ),
  ];
}

export function parameters({ cameras, handeye, board }: Result): HTMLElement | false {
  const keys = ["gripper_from_rig", "rig_from_base", "base_from_target", "gripper_from_target"] as const;
  const bend = board?.bend_m.map((value, k) => [
    `along ${"XY"[k]}, mm`,
    ...withSigma(1e3 * value, 1e3 * (board.sigma_m[k] ?? NaN)),
  ]);
  return (
    cameras.length > 0 &&
    section(
      "Parameters",
      cards(
        ...cameras.flatMap((camera) => cameraCards(camera, cameras.length > 1)),
        ...keys.map(
          (key) => handeye?.[key] && poseCard(`${handeye.mount}: ${key}`, handeye[key], handeye.sigma?.[key]),
        ),
        bend && card("The board's bend", table(["", "Value", "Sigma"], bend)),
      ),
    )
  );
}

export function convergence(result: Result): HTMLElement | false {
  const solves = (result.stages ?? (result.solve ? [result.solve] : [])).map((one) => ({
    ...one,
    costs: one.costs ?? one.trace?.map(([, cost]) => cost),
  }));
  const shown = solves.flatMap(({ stage, camera, costs, num_iters, termination, linear_solver }) =>
    costs?.length
      ? card(
          [stage ?? "Cost by step", camera].filter(Boolean).join(": "),
          costCurve(costs),
          note(
            `${num_iters} ${num_iters === 1 ? "step" : "steps"} of ${linear_solver}, ended by ${termination}`,
          ),
        )
      : [],
  );
  return shown.length > 0 && section("Convergence", cards(...shown));
}
