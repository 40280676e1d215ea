// A whole result, in the order in which people judge it.
import { pointScene, residuals, structure } from "./adjustment";
import { type Report, rows } from "./data";
import { element, note } from "./dom";
import { lenses } from "./lenses";
import { convergence, parameters, verdict } from "./overview";
import { rigScene } from "./rig3d";
import { type Switches, unusedPhotos, views } from "./views";

export function viewer(report: Report, switches?: Switches): HTMLElement {
  const { result, calibration, scene } = report;
  const corners = rows(calibration?.corners ?? "", 7);
  return element(
    "article",
    "",
    verdict(result),
    parameters(result),
    convergence(result),
    calibration && views(report, calibration, corners, switches),
    unusedPhotos(report),
    calibration && lenses(result.cameras, calibration, corners),
    calibration && rigScene(result, calibration),
    scene && residuals(scene.residuals, report.start_residuals),
    scene && pointScene(scene),
    scene && structure(scene),
    element("footer", "", ...report.omissions.map(note), note(`rayfit ${report.version}`)),
  );
}
