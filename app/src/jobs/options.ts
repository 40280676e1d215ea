// Forms made from the options' schema. A field that is left empty keeps its default.
import { element } from "../viewer/dom";
import { field, group, menu, textBox } from "./controls";

interface Property {
  type?: string;
  enum?: string[];
  anyOf?: Property[];
  default?: string | number | boolean;
  description?: string;
  properties?: Record<string, unknown>;
  "x-jobs"?: number;
  "x-scope"?: string;
  "x-alias"?: boolean;
}

export interface Schema {
  properties: Record<string, Property>;
}

export interface Form {
  view: HTMLElement;
  values(): Record<string, string>;
}

const [CALIBRATE, ADJUST] = [1, 2];
const PROMINENT = ["target", "size", "model", "mount", "pose_format", "gauge", "analyse", "loss"];
const SET_BY_THE_APP = ["verbosity", "skip_views"];
const EXAMPLES: Record<string, string> = {
  target: "chessboard:9x6:25mm",
  size: "1280x720",
  analyse: "covariance",
};

function control(name: string, property: Property, inherits: boolean): HTMLInputElement | HTMLSelectElement {
  const usual = inherits ? "as for all stages" : String(property.default ?? "");
  const words = property.type === "boolean" ? ["true", "false"] : (property.enum ?? property.anyOf?.[0].enum);
  if (!words) return textBox(usual || (EXAMPLES[name] ? `such as ${EXAMPLES[name]}` : ""));
  const plain = words.filter((word) => !/[A-Z_]/.test(word) && word !== usual);
  return menu(["", ...plain], [usual, ...plain]);
}

export function optionsForm({ properties }: Schema, adjusts: boolean): Form {
  const controls = new Map<string, { value: string }>();
  const own = Object.entries(properties).filter(
    ([name, one]) =>
      (one["x-jobs"] ?? 0) & (adjusts ? ADJUST : CALIBRATE) &&
      !one["x-alias"] &&
      !SET_BY_THE_APP.includes(name),
  );
  const fields = (wanted: (name: string, property: Property) => boolean, stage?: string) =>
    own
      .filter(([name, one]) => wanted(name, one))
      .map(([name, one]) => {
        const [made, key] = [control(name, one, !!stage), stage ? `${stage}.${name}` : name];
        controls.set(key, made);
        made.ariaLabel = key;
        return field(name.replaceAll("_", " "), made, stage ? undefined : one.description);
      });
  const isOfSolver = (one: Property) => one["x-scope"] === "stage" && !!((one["x-jobs"] ?? 0) & ADJUST);
  const stages = adjusts ? [] : Object.keys(properties.stages.properties ?? {});
  const view = element(
    "div",
    "",
    element("div", "fields narrow", ...PROMINENT.flatMap((wanted) => fields((name) => name === wanted))),
    group("More options", ...fields((name, one) => !PROMINENT.includes(name) && !isOfSolver(one))),
    group("Solver", ...fields((name, one) => !PROMINENT.includes(name) && isOfSolver(one))),
    stages.length > 0 &&
      element(
        "details",
        "",
        element("summary", "", "Solver of each stage"),
        ...stages.map((stage) => group(`Stage ${stage}`, ...fields((_, one) => isOfSolver(one), stage))),
      ),
  );
  const values = () =>
    Object.fromEntries(
      [...controls].flatMap(([key, { value }]) => (value.trim() ? [[key, value.trim()]] : [])),
    );
  return { view, values };
}
