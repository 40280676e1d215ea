/* What the readers and writers of observations share. */
#pragma once

#include "base/text.h"
#include "formats/table.h"
#include "model/capture.h"

typedef struct sighting_reader {
    rayfit_capture *capture;
    sighting *current;
} sighting_reader;

static inline rayfit_status select_sighting(sighting_reader *reader, const char *camera,
                                            const char *view, rayfit_error *error)
{
    const sighting *last = reader->current;
    if (last && strcmp(camera, camera_name(reader->capture, last->camera)) == 0 &&
        strcmp(view, view_name(reader->capture, last->view)) == 0)
        return RAYFIT_OK;
    return capture_sighting(reader->capture, camera, view, &reader->current, error);
}

static inline rayfit_status add_new_corner(sighting_reader *reader, uint32_t point,
                                           const corner *corner, double weight, rayfit_error *error)
{
    sighting *seen = reader->current;
    if (sighting_has_point(seen, point))
        return FAIL(error, RAYFIT_ERR_INPUT, "point %u of camera %s in view %s is given twice",
                    point, camera_name(reader->capture, seen->camera),
                    view_name(reader->capture, seen->view));
    return capture_add_corner(reader->capture, seen, point, corner, weight, error);
}

static inline void write_sighting_names(sink *sink, const rayfit_capture *capture,
                                        const sighting *seen)
{
    table_write_name(sink, camera_name(capture, seen->camera));
    table_write_name(sink, view_name(capture, seen->view));
}

rayfit_status read_vnl(rayfit_capture *capture, const char *path, const rayfit_options *options,
                       rayfit_error *error);
