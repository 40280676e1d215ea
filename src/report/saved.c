/* A report from what `calibrate -o` or `--json` wrote. */
#include "report/report.h"

#include "base/intern.h"

#include "formats/report.h"
#include "formats/table.h"

#include <rayfit/camera_files.h>
#include <unistd.h>

enum { CAMERA, VIEW, USED, U, V, X, Y, PROJECTED_U, PROJECTED_V };

typedef struct residual_reader {
    arena memory;
    intern_table names[2]; /* of cameras and of views */
    rayfit_result result;
    rayfit_corner_residual *corners;
    rayfit_stripe_residual *stripe_points;
} residual_reader;

static rayfit_status read_row(void *context, table_row *row, rayfit_error *error)
{
    residual_reader *self = context;
    uint32_t numbers[USED + 1];
    for (int k = CAMERA; k <= VIEW; k++)
        if ((numbers[k] = intern_find_name(&self->names[k], table_name(row, k))) == NOT_FOUND)
            return FAIL(error, RAYFIT_ERR_INPUT, "its %s is not in the result",
                        row->columns[k].name);
    double values[PROJECTED_V + 1] = {[PROJECTED_U] = NAN, NAN};
    const bool is_corner = row->columns[X].name;
    TRY(table_integer(row, USED, 0, 1, &numbers[USED], error));
    TRY(table_numbers(row, U,
                      !is_corner                 ? 2
                      : *row->cells[PROJECTED_U] ? 6
                                                 : 4,
                      values + U, error));
    if (is_corner)
        GROW(&self->memory, self->corners, self->result.corner_count);
    else
        GROW(&self->memory, self->stripe_points, self->result.stripe_point_count);
    if (self->memory.failed) return FAIL_MEMORY(error);
    if (is_corner)
        self->corners[self->result.corner_count++] =
            (rayfit_corner_residual){numbers[CAMERA],
                                     numbers[VIEW],
                                     0,
                                     (int)numbers[USED],
                                     {values[X], values[Y]},
                                     {values[U], values[V]},
                                     {values[PROJECTED_U], values[PROJECTED_V]}};
    else
        self->stripe_points[self->result.stripe_point_count++] = (rayfit_stripe_residual){
            numbers[CAMERA], numbers[VIEW], 0, (int)numbers[USED], {values[U], values[V]}};
    return RAYFIT_OK;
}

static rayfit_status read_residuals(residual_reader *self, const char *path, rayfit_error *error)
{
    bool has_laser = false;
    for (size_t c = 0; c < self->result.camera_count; c++) {
        intern_name(&self->names[CAMERA], &self->memory, self->result.cameras[c].name);
        has_laser |= self->result.cameras[c].laser.count > 0;
    }
    for (size_t v = 0; v < self->result.view_count; v++)
        intern_name(&self->names[VIEW], &self->memory, self->result.views[v].name);
    table_column columns[] = {{"camera"}, {"view"}, {"used"},        {"u"},           {"v"},
                              {"X"},      {"Y"},    {"projected_u"}, {"projected_v"}, {NULL}};
    const int folder = strrchr(path, '/') ? (int)(strrchr(path, '/') + 1 - path) : 0;
    /* Beside a result of another name, the tables may be of another run. */
    for (int k = 0; strcmp(path + folder, "result.json") == 0 && k < 1 + has_laser; k++) {
        const char *table = arena_format(&self->memory, "%.*s%s_residuals.csv", folder, path,
                                         k ? "stripe" : "corner");
        if (self->memory.failed) return FAIL_MEMORY(error);
        if (k) columns[X].name = NULL;
        if (self->result.view_count && access(table, F_OK) == 0)
            TRY(table_read(table, columns, read_row, self, error));
    }
    self->result.corners = self->corners;
    self->result.stripe_points = self->stripe_points;
    return RAYFIT_OK;
}

static rayfit_status read_calibration(rayfit_report *report, const char *path, rayfit_error *error)
{
    rayfit_result *saved = NULL;
    TRY(rayfit_cameras_read(&path, 1, NULL, &saved, error));
    residual_reader reader = {.result = *saved};
    rayfit_status status = read_residuals(&reader, path, error);
    if (status == RAYFIT_OK)
        status = report_set(report, "calibration",
                            describe_calibration(report, &reader.result, &reader.memory), error);
    arena_release(&reader.memory);
    rayfit_result_destroy(saved);
    return status;
}

rayfit_status rayfit_report_read_result(rayfit_report *report, const char *path,
                                        rayfit_error *error)
{
    if (!report || !path) return REFUSE(error, "a null argument");
    json_t *json = NULL;
    rayfit_status status = json_read(path, TEXT_LIMIT, &json, error);
    if (status == RAYFIT_OK) status = json_check_format(json, REPORT_FORMAT, REPORT_VERSION, error);
    if (status == RAYFIT_OK && !json_is_array(json_object_get(json, "cameras")))
        status = FAIL(error, RAYFIT_ERR_INPUT, "it has no list of cameras");
    if (status != RAYFIT_OK) error_prefix(error, "%s", path);
    const char *verdict = json_string_value(json_object_get(json, "verdict"));
    if (status == RAYFIT_OK && json_array_size(json_object_get(json, "cameras")) &&
        strcmp(verdict ?: "", "failed") != 0)
        status = read_calibration(report, path, error);
    if (status == RAYFIT_OK) status = report_set(report, "result", json_incref(json), error);
    json_decref(json);
    return status == RAYFIT_OK ? link_photos(report, error) : status;
}
