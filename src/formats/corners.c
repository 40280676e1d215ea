/* corners.csv: camera,view,point,X,Y,Z,u,v and optionally width,height. */
#include "formats/table.h"
#include "model/capture.h"

enum { CAMERA, VIEW, POINT, X, Y, Z, U, V, WIDTH, HEIGHT };

static const table_column columns[] = {
    {"camera"}, {"view"},        {"point"},        {"X"}, {"Y"}, {"Z"}, {"u"},
    {"v"},      {"width", true}, {"height", true}, {NULL}};

typedef struct corner_reader {
    rayfit_capture *capture;
    sighting *current;
} corner_reader;

static rayfit_status select_sighting(corner_reader *reader, const table_row *row,
                                     rayfit_error *error)
{
    const char *camera = table_name(row, CAMERA), *view = table_name(row, VIEW);
    const sighting *last = reader->current;
    if (last && strcmp(camera, camera_name(reader->capture, last->camera)) == 0 &&
        strcmp(view, view_name(reader->capture, last->view)) == 0)
        return RAYFIT_OK;
    return capture_sighting(reader->capture, camera, view, &reader->current, error);
}

static rayfit_status read_size(corner_reader *reader, table_row *row, rayfit_error *error)
{
    if (!row->cells[WIDTH] || !row->cells[HEIGHT]) return RAYFIT_OK;
    uint32_t width = 0, height = 0;
    TRY(table_integer(row, WIDTH, 1, 1000000, &width, error));
    TRY(table_integer(row, HEIGHT, 1, 1000000, &height, error));
    image_size *size = &reader->capture->sizes[reader->current->camera];
    if (size->width && (size->width != (int)width || size->height != (int)height))
        return FAIL(error, RAYFIT_ERR_INPUT,
                    "the image is %ux%u, and earlier ones of this camera are %dx%d", width, height,
                    size->width, size->height);
    *size = (image_size){(int)width, (int)height};
    return RAYFIT_OK;
}

static rayfit_status read_row(void *context, table_row *row, rayfit_error *error)
{
    corner_reader *reader = context;
    corner corner;
    uint32_t point = 0;
    TRY(table_integer(row, POINT, 0, UINT32_MAX - 1, &point, error));
    TRY(table_numbers(row, X, 3, corner.board, error));
    TRY(table_numbers(row, U, 2, corner.pixel, error));
    TRY(select_sighting(reader, row, error));
    TRY(read_size(reader, row, error));
    if (sighting_has_point(reader->current, point))
        return FAIL(error, RAYFIT_ERR_INPUT, "point %u of camera %s in view %s is given twice",
                    point, table_name(row, CAMERA), table_name(row, VIEW));
    return capture_add_corner(reader->capture, reader->current, point, &corner, error);
}

rayfit_status rayfit_capture_read_corners(rayfit_capture *capture, const char *path,
                                          rayfit_error *error)
{
    if (!capture || !path) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    return table_read(path, columns, read_row, &(corner_reader){.capture = capture}, error);
}

static rayfit_status write_corners(sink *sink, const void *context, rayfit_error *error)
{
    const rayfit_capture *capture = context;
    if (!capture) return FAIL(error, RAYFIT_ERR_ARGUMENT, "the capture is null");
    bool sized = true;
    for (uint32_t c = 0; c < capture->cameras.count; c++)
        sized &= capture->sizes[c].width > 0;
    sink_text(sink, sized ? "camera,view,point,X,Y,Z,u,v,width,height\n"
                          : "camera,view,point,X,Y,Z,u,v\n");
    for (const sighting *sighting = capture->sightings;
         sighting < capture->sightings + capture->sighting_count; sighting++) {
        for (uint32_t i = 0; i < sighting->count; i++) {
            table_write_name(sink, camera_name(capture, sighting->camera));
            table_write_name(sink, view_name(capture, sighting->view));
            sink_integer(sink, sighting->points[i], ',');
            for (int k = 0; k < 3; k++)
                sink_number(sink, sighting->corners[i].board[k], ',');
            sink_number(sink, sighting->corners[i].pixel[0], ',');
            sink_number(sink, sighting->corners[i].pixel[1], sized ? ',' : '\n');
            if (!sized) continue;
            sink_integer(sink, capture->sizes[sighting->camera].width, ',');
            sink_integer(sink, capture->sizes[sighting->camera].height, '\n');
        }
    }
    return RAYFIT_OK;
}

rayfit_status rayfit_capture_write_corners(const rayfit_capture *capture, const char *path,
                                           rayfit_error *error)
{
    return write_file(path, write_corners, capture, error);
}
