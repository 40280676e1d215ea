// Cameras, boards, robot poses and laser sheets: in the robot's base frame, or without one the rig's.
import * as THREE from "three";
import { type Calibration, type Pose, type Result, quantile, rows } from "./data";
import { note, section } from "./dom";
import { BLUE, ORANGE } from "./drawing";
import { type Content, lines, loop, pyramid, stage } from "./stage3d";

const { Vector3, Matrix4 } = THREE;
const MOST_VIEWS = 300;

function matrix(pose?: Pose | null): THREE.Matrix4 {
  if (!pose) return new Matrix4();
  const turn = new THREE.Quaternion().fromArray(pose.rotation);
  return new Matrix4().compose(new Vector3().fromArray(pose.translation), turn, new Vector3(1, 1, 1));
}

function chain(...steps: THREE.Matrix4[]): THREE.Matrix4 {
  return steps.reduce((product, step) => product.multiply(step), new Matrix4());
}

function quad(corners: THREE.Vector3[], color: string, opacity: number): THREE.Mesh {
  const shape = new THREE.BufferGeometry().setFromPoints(corners).setIndex([0, 1, 2, 0, 2, 3]);
  return new THREE.Mesh(
    shape,
    new THREE.MeshBasicMaterial({
      color,
      opacity,
      transparent: true,
      depthWrite: false,
      side: THREE.DoubleSide,
    }),
  );
}

function rectangle([left, top, right, bottom]: number[], z = 0): THREE.Vector3[] {
  return [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ].map(([x, y]) => new Vector3(x, y, z));
}

/** The rectangle of the plane that holds these points. */
function sheetAround(points: THREE.Vector3[], normal: number[]): THREE.Vector3[] {
  const turn = new THREE.Quaternion().setFromUnitVectors(
    new Vector3().fromArray(normal),
    new Vector3(0, 0, 1),
  );
  const { min, max } = new THREE.Box3().setFromPoints(
    points.map((point) => point.clone().applyQuaternion(turn)),
  );
  turn.invert();
  return rectangle([min.x, min.y, max.x, max.y], min.z).map((corner) => corner.applyQuaternion(turn));
}

function build({ cameras, views = [], handeye }: Result, calibration: Calibration): Content {
  const placed = views
    .flatMap((view) => (view.rig_from_target ? matrix(view.rig_from_target) : []))
    .slice(0, MOST_VIEWS);
  const reach =
    quantile(
      placed.map((pose) => new Vector3().setFromMatrixPosition(pose).length()),
      0.5,
    ) || 1;
  const inHand = !!handeye?.gripper_from_rig;
  const standing = matrix(handeye?.rig_from_base).invert();
  const rigs = inHand
    ? placed.map((pose) => chain(matrix(handeye.base_from_target), pose.clone().invert()))
    : [standing];
  const boards = inHand ? [matrix(handeye.base_from_target)] : placed.map((pose) => chain(standing, pose));
  const gripperFromCarried = matrix(handeye?.gripper_from_rig ?? handeye?.gripper_from_target);
  const objects: THREE.Object3D[] = [];
  for (const board of boards) {
    const corners = rectangle(calibration.board.map(Number)).map((corner) => corner.applyMatrix4(board));
    objects.push(quad(corners, ORANGE, Math.max(0.3 / boards.length, 0.04)), lines(loop(corners), ORANGE));
  }
  cameras.forEach((camera, c) => {
    const { outline, sheet } = calibration.lenses[c];
    const rim = rows(outline, 3).map((ray) =>
      new Vector3().fromArray(ray).multiplyScalar(reach * (inHand ? 0.07 : 0.15)),
    );
    const rigFromCamera = matrix(camera.cam_from_rig).invert();
    objects.push(
      lines(
        rigs.flatMap((rig) => pyramid(rim, chain(rig, rigFromCamera))),
        BLUE,
      ),
    );
    const stripe = rows(sheet, 3).map((point) => new Vector3().fromArray(point));
    if (stripe.length && camera.laser?.in_rig)
      objects.push(
        quad(
          sheetAround(stripe, camera.laser.in_rig.normal).map((corner) => corner.applyMatrix4(rigs[0])),
          "#e11d8f",
          0.25,
        ),
      );
  });
  for (const carried of handeye ? (inHand ? rigs : boards) : []) {
    const axes = new THREE.AxesHelper(0.05 * reach);
    axes.applyMatrix4(chain(carried, gripperFromCarried.clone().invert()));
    objects.push(axes);
  }
  if (handeye) objects.push(new THREE.AxesHelper(0.3 * reach));
  const bounds = objects.reduce((box, object) => box.expandByObject(object), new THREE.Box3());
  const { center: centre, radius } = bounds.getBoundingSphere(new THREE.Sphere());

  return handeye
    ? { objects, centre, radius, up: new Vector3(0, 0, 1), from: new Vector3(1, -1, 0.6) }
    : { objects, centre, radius, up: new Vector3(0, -1, 0), from: new Vector3(1, -0.5, -0.5) };
}

export function rigScene(result: Result, calibration: Calibration): HTMLElement {
  const parts = [
    "Cameras are blue and boards orange.",
    result.handeye && "Small axes are the gripper's poses, and the large ones the robot's base.",
    result.cameras.some((camera) => camera.laser) && "Laser sheets are pink.",
    (result.views?.length ?? 0) > MOST_VIEWS && `It shows the first ${MOST_VIEWS} views.`,
    "Drag to turn, and scroll to zoom.",
  ];
  return section(
    "In space",
    note(parts.filter(Boolean).join(" ")),
    stage(() => build(result, calibration)),
  );
}
