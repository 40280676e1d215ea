// Choosing files and folders in the app's own.
import { element, note } from "../viewer/dom";
import { button } from "./controls";
import { ask, attempt } from "./server";

interface Listing {
  entries: { name: string; is_folder: boolean }[];
  is_cut: boolean;
}

export interface Picker {
  view: HTMLElement;
  chosen: Set<string>;
}

export function picker(title: string, help: string): Picker {
  const chosen = new Set<string>();
  const [summary, trail, list, failure] = [
    element("span", "chosen-files", "none"),
    element("div", "trail"),
    element("div", "entries"),
    element("p", "failure"),
  ];
  const dialog = element(
    "dialog",
    "",
    element("h3", "", title),
    trail,
    list,
    failure,
    button("Done", () => dialog.close(), "main"),
  );

  function entry(folder: string[], name: string, isFolder: boolean): HTMLElement {
    const path = [...folder, name].join("/");
    const box = Object.assign(element("input", ""), {
      type: "checkbox",
      checked: chosen.has(path),
      ariaLabel: path,
    });
    box.onchange = () => {
      if (!chosen.delete(path)) chosen.add(path);
      summary.textContent = [...chosen].join(", ") || "none";
    };
    return element(
      "div",
      "",
      element("label", "", box, name + (isFolder ? "/" : "")),
      isFolder && button("Open", () => browse([...folder, name]), "small"),
    );
  }

  function browse(folder: string[]): void {
    attempt(failure, async () => {
      const { entries, is_cut } = await ask<Listing>("list", { path: [".", ...folder].join("/") });
      entries.sort(
        (a, b) =>
          Number(b.is_folder) - Number(a.is_folder) || a.name.localeCompare(b.name, "en", { numeric: true }),
      );
      trail.replaceChildren(
        ...["Top", ...folder].map((name, depth) =>
          button(name, () => browse(folder.slice(0, depth)), "small"),
        ),
      );
      list.replaceChildren(
        ...entries.map((one) => entry(folder, one.name, one.is_folder)),
        is_cut ? note("Not all files are listed.") : "",
      );
    });
  }

  const open = button("Choose…", () => {
    dialog.showModal();
    browse([]);
  });
  open.ariaLabel = `Choose ${title}`;
  return {
    chosen,
    view: element(
      "div",
      "field",
      element("span", "", title),
      element("div", "picked", open, summary),
      element("small", "", help),
      dialog,
    ),
  };
}
