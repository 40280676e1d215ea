// Building blocks. Strings become text nodes, so that a name is never taken for markup.

export type Child = Node | string | false | null | undefined;

export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) if (child) made.append(child);
  return made;
}

export function section(title: string, ...children: Child[]): HTMLElement {
  return element("section", "", element("h2", "", title), ...children);
}

export function cards(...children: Child[]): HTMLElement {
  return element("div", "cards", ...children);
}

export function card(title: string, ...children: Child[]): HTMLElement {
  return element("div", "card", element("h3", "", title), ...children);
}

export function note(text: string): HTMLElement {
  return element("p", "note", text);
}

export function tableRow(cells: Child[], tag: "td" | "th" = "td"): HTMLTableRowElement {
  return element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
}

export function table(head: Child[], body: Child[][]): HTMLTableElement {
  return element(
    "table",
    "",
    element("thead", "", tableRow(head, "th")),
    element("tbody", "", ...body.map((cells) => tableRow(cells))),
  );
}

export function figure(value: number | null | undefined, digits = 3): string {
  if (value == null || !Number.isFinite(value)) return "–";
  const isExtreme = value !== 0 && (Math.abs(value) < 1e-5 || Math.abs(value) >= 1e7);
  return isExtreme ? value.toExponential(digits - 1) : String(Number(value.toPrecision(digits)));
}

/** The value and its sigma, both to the sigma's second digit. */
export function withSigma(value: number, sigma: number | null | undefined): [string, string] {
  if (!sigma) return [figure(value, 6), sigma === 0 ? "held" : "–"];
  const decimals = Math.min(Math.max(1 - Math.floor(Math.log10(sigma)), 0), 12);
  return [value.toFixed(decimals), `± ${sigma.toFixed(decimals)}`];
}

/** Runs `draw` once `target` is first near the screen. */
export function whenVisible(target: Element, draw: () => void): void {
  const observer = new IntersectionObserver(
    (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      draw();
    },
    { rootMargin: "300px" },
  );
  observer.observe(target);
}
