// A bundle adjustment: its residuals, its scene, and the structure of its equations.
import * as THREE from "three";
import { type Counts, type Packed, type Scene, floats, quantile, rows } from "./data";
import { card, cards, element, figure, note, section } from "./dom";
import {
  BLUE,
  GREY,
  INK,
  ORANGE,
  type Pen,
  dot,
  histogram,
  label,
  roundDown,
  sheet,
  stroke,
} from "./drawing";
import { type Content, lines, pyramid, stage } from "./stage3d";

const { Vector3, Quaternion, Matrix4 } = THREE;

export function residuals(after: Packed, before?: Packed): HTMLElement | false {
  const series = [
    ...(before ? [{ name: "before", colour: ORANGE, moves: rows(before, 2) }] : []),
    { name: "after", colour: BLUE, moves: rows(after, 2) },
  ].map((one) => ({ ...one, values: one.moves.map(([du, dv]) => Math.hypot(du, dv)) }));
  const scatters = series.map(({ name, colour, moves, values }) => {
    const { canvas, pen } = sheet(400, 240, `Residuals ${name}`);
    const reach = quantile(values, 0.98) || 1;
    const ring = roundDown(reach);
    for (const [du, dv] of moves.slice(0, 20000))
      dot(pen, 200 + (110 * du) / reach, 120 + (110 * dv) / reach, 0.9, `${colour}60`);
    pen.beginPath();
    pen.arc(200, 120, (110 * ring) / reach, 0, 2 * Math.PI);
    pen.stroke();
    label(pen, `ring: ${figure(ring)} px`, 6, 12, "left");
    return card(`Residuals ${name}`, canvas, note(`The median is ${figure(quantile(values, 0.5))} px.`));
  });
  return after.length > 0 && section("Residuals", cards(card("Lengths", histogram(series)), ...scatters));
}

function paintCounts(pen: Pen, { rows, columns, counts }: Counts, width: number, height: number): void {
  const values = floats(counts);
  const most = Math.log1p(values.reduce((a, b) => Math.max(a, b), 1));
  pen.fillStyle = BLUE;
  values.forEach((count, i) => {
    pen.globalAlpha = 0.15 + (0.85 * Math.log1p(count)) / most;
    if (count)
      pen.fillRect(
        ((i % columns) * width) / columns,
        (Math.floor(i / columns) * height) / rows,
        width / columns,
        height / rows,
      );
  });
  pen.globalAlpha = 1;
}

export function structure(scene: Scene): HTMLElement {
  const edge = 110;
  const whole = sheet(400, 400, "The blocks of the normal equations");
  for (const [a, b, c, d, e, f] of [
    [1, 0, 0, 1, edge, 0],
    [0, 1, 1, 0, 0, edge],
  ]) {
    whole.pen.save();
    whole.pen.transform(a, b, c, d, e, f);
    paintCounts(whole.pen, scene.pose_point_blocks, 400 - edge, edge);
    whole.pen.restore();
  }
  stroke(
    whole.pen,
    [
      [edge, 0],
      [edge, 400],
      [NaN, NaN],
      [0, edge],
      [400, edge],
    ],
    GREY,
  );
  stroke(
    whole.pen,
    [
      [0, 0],
      [400, 400],
    ],
    INK,
  );
  const reduced = sheet(400, 400, "The blocks of the reduced camera system");
  paintCounts(reduced.pen, scene.reduced_blocks, 400, 400);
  const counts = `${scene.frame_count.toLocaleString("en")} poses, then ${scene.point_count.toLocaleString("en")} points`;
  return section(
    "Structure",
    cards(
      scene.point_count > 0 &&
        card(
          "JᵀJ",
          whole.canvas,
          note(`${counts}, not to scale. Blue blocks are observations; lenses are left out.`),
        ),
      card(
        "The reduced camera system",
        reduced.canvas,
        note("Poses that share points or an edge; darker is more."),
      ),
    ),
  );
}

function cloud(scene: Scene): THREE.Points {
  const buffer = new THREE.InterleavedBuffer(floats(scene.points), 6);
  const shape = new THREE.BufferGeometry()
    .setAttribute("position", new THREE.InterleavedBufferAttribute(buffer, 3, 0))
    .setAttribute("color", new THREE.InterleavedBufferAttribute(buffer, 3, 3));
  return new THREE.Points(
    shape,
    new THREE.PointsMaterial({
      size: buffer.count < 2000 ? 3 : 1.5,
      sizeAttenuation: false,
      vertexColors: true,
    }),
  );
}

function build(scene: Scene, sayScale: (scale: number) => void, fixedScale?: number): Content {
  const [points, cameras, ellipsoids] = [
    rows(scene.points, 6),
    rows(scene.cameras, 7),
    rows(scene.ellipsoids, 10),
  ];
  const spread = (places: Float32Array[]) =>
    quantile(
      places.map(([x, y, z]) => Math.hypot(x, y, z)),
      0.85,
    ) || 0;
  const radius = Math.max(spread(points), spread(cameras)) || 1;
  const size = radius * Math.min(0.06, 0.25 / Math.sqrt(cameras.length));
  const rim = [
    [-2, -1.5],
    [2, -1.5],
    [2, 1.5],
    [-2, 1.5],
  ].map(([x, y]) => new Vector3(x, y, 3).multiplyScalar(size / 3));
  const place = (row: Float32Array, scale: THREE.Vector3) =>
    new Matrix4().compose(new Vector3().fromArray(row), new Quaternion().fromArray(row, 3), scale);
  const poses = cameras.map((row) => place(row, new Vector3(1, 1, 1)));
  const objects: THREE.Object3D[] = [
    lines(
      poses.flatMap((pose) => pyramid(rim, pose)),
      BLUE,
    ),
  ];
  if (scene.edges)
    objects.push(
      lines(
        rows(scene.edges, 3).map((row) => new Vector3().fromArray(row)),
        ORANGE,
      ),
    );
  if (points.length) objects.push(cloud(scene));
  if (ellipsoids.length) {
    const scale =
      fixedScale ??
      Math.min(
        1e4,
        Math.max(
          roundDown(
            (0.03 * radius) /
              quantile(
                ellipsoids.map((row) => row[7]),
                0.8,
              ),
          ),
          1,
        ),
      );
    const paint = new THREE.MeshBasicMaterial({
      color: ORANGE,
      opacity: 0.35,
      transparent: true,
      depthWrite: false,
    });
    const mesh = new THREE.InstancedMesh(new THREE.SphereGeometry(1, 10, 6), paint, ellipsoids.length);
    ellipsoids.forEach((row, i) =>
      mesh.setMatrixAt(i, place(row, new Vector3().fromArray(row, 7).multiplyScalar(scale))),
    );
    objects.push(mesh);
    sayScale(scale);
  }
  const meanAxis = (column: number) =>
    poses
      .reduce(
        (sum, pose) => sum.sub(new Vector3().setFromMatrixColumn(pose, column)),
        new Vector3(1e-6, 2e-6, 0),
      )
      .normalize();
  const up = meanAxis(1);
  const from = new Vector3()
    .setFromMatrixColumn(poses[0] ?? new Matrix4(), 2)
    .negate()
    .projectOnPlane(up)
    .normalize()
    .addScaledVector(up, 0.8);
  return { objects, centre: new Vector3(), radius: 1.3 * radius, up, from };
}

/** Unless `fixedScale` is given, ellipsoids are enlarged until they can be seen. */
export function pointScene(scene: Scene, fixedScale?: number): HTMLElement {
  const remark = element(
    "span",
    "",
    scene.point_count > 0 && !scene.ellipsoids && "With a covariance, it also shows the points' ellipsoids. ",
  );
  const sayScale = (scale: number) =>
    (remark.textContent = `Orange 3-sigma ellipsoids are drawn ×${figure(scale)}. `);
  return section(
    "In space",
    element(
      "p",
      "note",
      scene.edges ? "Poses are blue, and edges orange. " : "Cameras are blue. ",
      remark,
      "Drag to turn, and scroll to zoom.",
    ),
    stage(() => build(scene, sayScale, fixedScale)),
  );
}
