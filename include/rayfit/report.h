/** A result as one HTML file, which needs no network. */
#ifndef RAYFIT_REPORT_H
#define RAYFIT_REPORT_H

#include <rayfit/detect.h>
#include <rayfit/reconstruction.h>

/** It copies what it needs of all that is added. After a failure it can only be destroyed. */
typedef struct rayfit_report rayfit_report;

/** RAYFIT_ERR_OUTPUT, with the reason, if the library was built without the viewer. */
RAYFIT_API rayfit_status rayfit_report_create(rayfit_report **out, rayfit_error *error);
RAYFIT_API void rayfit_report_destroy(rayfit_report *report);

/** A calibration; or an adjustment, with the reconstruction as it left it. */
RAYFIT_API rayfit_status rayfit_report_add_result(rayfit_report *report,
                                                  const rayfit_result *result,
                                                  const rayfit_reconstruction *adjusted,
                                                  rayfit_error *error);

/** In its place, a saved result, with the tables of residuals that lie beside it. */
RAYFIT_API rayfit_status rayfit_report_read_result(rayfit_report *report, const char *path,
                                                   rayfit_error *error);

/** The residuals before an adjustment. */
RAYFIT_API rayfit_status rayfit_report_add_start(rayfit_report *report,
                                                 const rayfit_reconstruction *start,
                                                 rayfit_error *error);

/** The photos of a detection that had the option "thumbnails", or those in folders. */
RAYFIT_API rayfit_status rayfit_report_add_photos(rayfit_report *report,
                                                  const rayfit_result *detection,
                                                  rayfit_error *error);
RAYFIT_API rayfit_status rayfit_report_read_photos(rayfit_report *report,
                                                   const rayfit_photo_folders *folders,
                                                   rayfit_error *error);

/** The page's data, for this release's viewer alone. Release it with free(); NULL without memory.
 */
RAYFIT_API char *rayfit_report_json(const rayfit_report *report);

/** Replaces `path` atomically. */
RAYFIT_API rayfit_status rayfit_report_write(const rayfit_report *report, const char *path,
                                             rayfit_error *error);

#endif
