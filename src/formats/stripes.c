/* stripes.csv: camera,view,u,v and optionally weight. */
#include "formats/sightings.h"

enum { CAMERA, VIEW, U, V, WEIGHT };

static rayfit_status read_row(void *context, table_row *row, rayfit_error *error)
{
    sighting_reader *reader = context;
    double values[3] = {[2] = 1};
    TRY(table_numbers(row, U, 3, values, error));
    TRY(select_sighting(reader, table_name(row, CAMERA), table_name(row, VIEW), error));
    return capture_add_stripe_point(reader->capture, reader->current, values, values[2], error);
}

rayfit_status rayfit_capture_read_stripes(rayfit_capture *capture, const char *path,
                                          rayfit_error *error)
{
    static const table_column columns[] = {{"camera"}, {"view"},         {"u"},
                                           {"v"},      {"weight", true}, {NULL}};
    if (!capture || !path) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    return table_read(path, columns, read_row, &(sighting_reader){.capture = capture}, error);
}

static rayfit_status write_stripes(sink *sink, const void *context, rayfit_error *error)
{
    const rayfit_capture *capture = context;
    if (!capture) return FAIL(error, RAYFIT_ERR_ARGUMENT, "the capture is null");
    bool weighted = false;
    for (uint32_t s = 0; s < capture->sighting_count; s++)
        weighted |= capture->sightings[s].stripe_weights != NULL;
    sink_text(sink, weighted ? "camera,view,u,v,weight\n" : "camera,view,u,v\n");
    for (const sighting *seen = capture->sightings;
         seen < capture->sightings + capture->sighting_count; seen++) {
        for (uint32_t i = 0; i < seen->stripe_count; i++) {
            write_sighting_names(sink, capture, seen);
            table_write_numbers(sink,
                                (double[]){seen->stripe[i][0], seen->stripe[i][1],
                                           seen->stripe_weights ? seen->stripe_weights[i] : 1},
                                2 + weighted);
        }
    }
    return RAYFIT_OK;
}

rayfit_status rayfit_capture_write_stripes(const rayfit_capture *capture, const char *path,
                                           rayfit_error *error)
{
    return write_file(path, write_stripes, capture, error);
}
