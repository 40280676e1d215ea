// The entry of report.html, whose data lies in the page.
import type { Report } from "./data";
import { element } from "./dom";
import { titleOf } from "./overview";
import { viewer } from "./viewer";

const report = JSON.parse(document.getElementById("data")?.textContent ?? "") as Report;
document.title = `${titleOf(report.result)} · rayfit`;
document.body.append(element("main", "", viewer(report)));
