// The entry of `rayfit app`.
import { element } from "../viewer/dom";
import { button } from "./controls";
import { jobPage } from "./job";
import type { Schema } from "./options";
import { sandboxPage } from "./sandbox";
import { ask, attempt } from "./server";

const failure = element("p", "failure");
document.body.append(failure);

attempt(failure, async () => {
  const schema = await ask<Schema>("schema");
  const makers = {
    Calibration: () => jobPage(schema, false),
    "Bundle adjustment": () => jobPage(schema, true),
    Sandbox: sandboxPage,
  };
  const holder = element("main", "");
  const tabs = Object.entries(makers).map(([title, make]) => {
    let page: HTMLElement | undefined;
    const tab = button(title, () => {
      for (const other of tabs) other.classList.toggle("current", other === tab);
      holder.replaceChildren((page ??= make()));
    });
    return tab;
  });
  document.body.append(element("nav", "", element("strong", "", "rayfit"), ...tabs), holder);
  tabs[0].click();
});
