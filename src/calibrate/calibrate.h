/* Calibration from a capture. */
#pragma once

#include "model/capture.h"
#include "model/options.h"
#include "model/result.h"

rayfit_status calibrate(const rayfit_capture *capture, const rayfit_options *options,
                        result *result, rayfit_error *error);
