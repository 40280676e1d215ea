// A three.js canvas that the user can turn, and the shapes that both kinds of scene use.
import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { element, note, whenVisible } from "./dom";

export interface Content {
  objects: THREE.Object3D[];
  centre: THREE.Vector3;
  radius: number;
  up: THREE.Vector3;
  /** Toward the viewer. */
  from: THREE.Vector3;
}

export function lines(ends: THREE.Vector3[], color: string): THREE.LineSegments {
  return new THREE.LineSegments(
    new THREE.BufferGeometry().setFromPoints(ends),
    new THREE.LineBasicMaterial({ color }),
  );
}

export function loop(points: THREE.Vector3[]): THREE.Vector3[] {
  return points.flatMap((point, i) => [point, points[(i + 1) % points.length]]);
}

/** Lines from the origin to a loop of points, and round it. */
export function pyramid(rim: THREE.Vector3[], worldFromOwn: THREE.Matrix4): THREE.Vector3[] {
  const placed = rim.map((point) => point.clone().applyMatrix4(worldFromOwn));
  const tip = new THREE.Vector3().setFromMatrixPosition(worldFromOwn);
  return [...loop(placed), ...placed.flatMap((point) => [tip, point])];
}

/** Browsers allow only a few WebGL contexts, so a stage takes that of the one before it. */
let release: (() => void) | undefined;

function show(holder: HTMLElement, content: Content): void {
  const { objects, centre, radius, up, from } = content;
  release?.();
  const canvas = element("canvas", "");
  const context = canvas.getContext("webgl2", { antialias: true });
  if (!context) return holder.replaceChildren(note("This browser has no WebGL, which the 3D scene needs."));
  const renderer = new THREE.WebGLRenderer({ canvas, context });
  const scene = new THREE.Scene().add(...objects);
  const camera = new THREE.PerspectiveCamera(35, 1, radius / 200, radius * 200);
  const isNarrow = holder.clientWidth < holder.clientHeight;
  scene.background = new THREE.Color("white");
  camera.up.copy(up);
  camera.position.copy(centre).add(from.clone().setLength((isNarrow ? 3.8 : 2.9) * radius));
  holder.append(canvas);
  const controls = new OrbitControls(camera, canvas);
  controls.target.copy(centre);
  controls.update();
  controls.addEventListener("change", () => renderer.render(scene, camera));
  const watcher = new ResizeObserver(() => {
    if (!holder.clientWidth) return;
    renderer.setPixelRatio(devicePixelRatio);
    renderer.setSize(holder.clientWidth, holder.clientHeight, false);
    camera.aspect = holder.clientWidth / holder.clientHeight;
    camera.updateProjectionMatrix();
    renderer.render(scene, camera);
  });
  watcher.observe(holder);
  release = () => {
    watcher.disconnect();
    renderer.dispose();
    renderer.forceContextLoss();
    canvas.remove();
    whenVisible(holder, () => show(holder, content));
  };
}

export function stage(build: () => Content): HTMLElement {
  const holder = element("div", "stage");
  whenVisible(holder, () => show(holder, build()));
  return holder;
}
