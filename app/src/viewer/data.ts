// What src/report/ hands to the viewer. `result` is the content of result.json.

/** Base64 of little-endian 32-bit floats, in rows. */
export type Packed = string;
export type Verdict = "good" | "weak" | "failed";
export type Grid = (number | null)[][];

export interface Pose {
  rotation: number[];
  translation: number[];
}

export interface PoseSigma {
  translation_mm: (number | null)[];
  rotation_deg: (number | null)[];
}

export interface Camera {
  name: string;
  model: string;
  size?: [number, number];
  params: Record<string, number>;
  sigma?: Record<string, number | null>;
  rms_px?: number | null;
  cam_from_rig?: Pose | null;
  cam_from_rig_sigma?: PoseSigma;
  models?: { model: string; held: string[]; outcome: string; one_to_one: boolean; held_out_px: number }[];
  projection_sigma?: { grid_px: Grid; seen_px: number; next_view?: string };
  laser?: {
    normal: number[];
    distance: number;
    in_rig?: { normal: number[] };
    rms_px?: number;
    height_rms_m?: number;
    height_error?: { distance_m: number; sigma_m: number | null }[];
  };
}

export interface View {
  name: string;
  rig_from_target: Pose | null;
  corners?: number;
  rms_px?: number | null;
  max_px?: number | null;
}

export interface HandEye {
  mount: string;
  chain_rms_px?: number | null;
  gripper_from_rig?: Pose;
  base_from_target?: Pose;
  rig_from_base?: Pose;
  gripper_from_target?: Pose;
  sigma?: Record<string, PoseSigma>;
}

export interface Solve {
  stage?: string;
  camera?: string;
  costs?: number[];
  /** Rows of seconds and cost, in place of `costs`. */
  trace?: [number, number][];
  num_iters: number;
  termination: string;
  converged: boolean;
  linear_solver: string;
}

export interface Result {
  workflow?: string;
  verdict?: Verdict;
  findings?: { code: string; verdict: Verdict; message: string }[];
  rms_px?: number | null;
  observations?: { used: number; rejected: number };
  cameras: Camera[];
  views?: View[];
  handeye?: HandEye;
  board?: { bend_m: number[]; sigma_m: (number | null)[] };
  analysis?: { spectrum?: { null: number; eigenvalues: number[] } };
  stages?: Solve[];
  solve?: Solve;
}

export interface Lens {
  /** Rows of u, v and the same after undistortion, on a grid. */
  distortion: Packed;
  /** Unit rays round the image's edge. */
  outline: Packed;
  /** Stripe points in the rig's frame. */
  sheet: Packed;
}

/** For each node of a grid over camera `from`, `steps` pixels of camera `to` along its ray. */
export interface Epipolar {
  from: number;
  to: number;
  columns: number;
  rows: number;
  steps: number;
  pixels: Packed;
}

export interface Photo {
  camera: string;
  view: string;
  view_index?: number;
  reason?: string;
  jpeg?: string;
}

export interface Calibration {
  /** Rows of camera, view, u, v, du, dv and whether it was used. */
  corners: Packed;
  /** Rows of camera, view, u and v. */
  stripes: Packed;
  /** The least and the greatest X and Y. */
  board: (number | null)[];
  lenses: Lens[];
  epipolar: Epipolar[];
}

export interface Counts {
  rows: number;
  columns: number;
  counts: Packed;
}

export interface Scene {
  frame_count: number;
  point_count: number;
  /** Rows of x, y, z, red, green and blue. */
  points: Packed;
  /** Rows of a centre and the quaternion world_from_cam. */
  cameras: Packed;
  /** Rows of a centre, a quaternion and three half axes. */
  ellipsoids: Packed;
  /** Rows of x, y and z, two for each edge of a pose graph. */
  edges: Packed;
  /** Rows of du and dv. */
  residuals: Packed;
  pose_point_blocks: Counts;
  reduced_blocks: Counts;
}

export interface Report {
  version: string;
  result: Result;

  omissions: string[];
  photos: Photo[];
  calibration?: Calibration;
  scene?: Scene;
  start_residuals?: Packed;
}

export function floats(packed: Packed): Float32Array {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Float32Array(bytes.buffer);
}

export function rows(packed: Packed, width: number): Float32Array[] {
  const all = floats(packed);
  return Array.from({ length: all.length / width }, (_, i) => all.subarray(i * width, (i + 1) * width));
}

export function quantile(values: number[], share: number): number {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  return sorted[Math.floor(share * (sorted.length - 1))];
}
