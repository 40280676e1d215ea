/** rayfit: camera calibration and bundle adjustment.
 *
 *  The library never prints or exits and has no global state. Calls on different handles may run
 *  at the same time, and so may calls that take the same handle as const. Every destroy function
 *  accepts NULL. A call that fails sets its `out` handle to NULL unless it says otherwise. */
#ifndef RAYFIT_H
#define RAYFIT_H

#include <rayfit/adjust.h>
#include <rayfit/apply.h>
#include <rayfit/calibrate.h>
#include <rayfit/camera_files.h>
#include <rayfit/detect.h>
#include <rayfit/geometry.h>
#include <rayfit/report.h>
#include <rayfit/simulate.h>
#include <rayfit/solver.h>
#include <rayfit/team.h>

RAYFIT_API const char *rayfit_version(void);

#endif
