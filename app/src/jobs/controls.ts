import { type Child, element } from "../viewer/dom";

export function button(text: string, action: () => void, className = ""): HTMLButtonElement {
  return Object.assign(element("button", `button ${className}`, text), { type: "button", onclick: action });
}

export function field(name: string, control: HTMLElement, help?: string): HTMLElement {
  control.ariaLabel ??= name;
  return element("label", "field", element("span", "", name), control, help && element("small", "", help));
}

export function menu(choices: string[], names = choices): HTMLSelectElement {
  return element("select", "", ...choices.map((value, i) => new Option(names[i], value)));
}

export function textBox(placeholder = ""): HTMLInputElement {
  return Object.assign(element("input", ""), { placeholder, spellcheck: false });
}

export function group(title: string, ...children: Child[]): HTMLElement {
  return element("details", "", element("summary", "", title), element("div", "fields", ...children));
}

export function download(name: string, content: string): void {
  const link = Object.assign(element("a", ""), {
    download: name,
    href: URL.createObjectURL(new Blob([content])),
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
