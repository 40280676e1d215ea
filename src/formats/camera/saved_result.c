/* The cameras, poses and planes of a saved report, with the projection's sigmas. Beyond each
 * camera's name, model and parameters everything may be absent, so that such a file can be typed.
 */
#include "formats/camera/formats.h"
#include "formats/report.h"

static rayfit_status read_pose(const json_t *owner, const char *key, pose *out, rayfit_error *error)
{
    const json_t *value = json_object_get(owner, key);
    *out = POSE_UNKNOWN;
    if (!value || json_is_null(value) || json_to_pose(value, out)) return RAYFIT_OK;
    return REJECT(error, "%s is not a pose with a quaternion of unit length", key);
}

static const rayfit_projection_map *read_sigmas(const json_t *camera, arena *arena)
{
    const json_t *rows = json_object_get(json_object_get(camera, "projection_sigma"), "grid_px");
    rayfit_projection_map *map = rows ? NEW(arena, rayfit_projection_map, 1) : NULL;
    for (size_t row = 0; map && row < RAYFIT_MAP_ROWS; row++) {
        for (size_t column = 0; column < RAYFIT_MAP_COLUMNS; column++) {
            const json_t *sigma = json_array_get(json_array_get(rows, row), column);
            map->sigma_px[row][column] = json_is_number(sigma) ? json_number_value(sigma) : NAN;
        }
    }
    if (map) map->seen_px = map->worst_px = NAN;
    return map;
}

static rayfit_status read_camera(camera_reader *reader, json_t *json)
{
    rayfit_error *error = reader->error;
    rayfit_camera camera = {0};
    const char *name = NULL;
    json_t *params = NULL, *laser = NULL;
    double size[2] = {0};
    json_error_t fault;
    if (json_unpack_ex(json, &fault, 0, "{ss ss so s?b s?[FF] s?o}", "name", &name, "model",
                       &camera.model, "params", &params, "tilted", &camera.tilted, "size", &size[0],
                       &size[1], "laser", &laser) != 0)
        return REJECT(error, "%s", fault.text);
    lens_type lens;
    if (lens_of_camera(&camera, &lens, error) != RAYFIT_OK) return RAYFIT_ERR_INPUT;
    for (int i = 0; i < lens_size(lens); i++) {
        const json_t *value = json_object_get(params, lens_parameter_name(lens, i));
        if (!json_is_number(value))
            return REJECT(error, "params lacks a number for %s", lens_parameter_name(lens, i));
        camera.params[i] = json_number_value(value);
    }
    if (json_object_size(params) != (size_t)lens_size(lens))
        return REJECT(error, "params has more than the %d that its model has", lens_size(lens));
    TRY(add_camera(reader, name, lens, camera.params, size, POSE_UNKNOWN));
    rayfit_camera_result *out = &reader->cameras[reader->result->shown.camera_count - 1];
    out->projection = read_sigmas(json, &reader->result->memory);
    rayfit_plane *plane = &out->laser.in_camera;
    out->laser.count = laser != NULL;
    if (laser && (json_unpack(laser, "{s[FFF] sF}", "normal", &plane->normal[0], &plane->normal[1],
                              &plane->normal[2], "distance", &plane->distance) != 0 ||
                  fabs(norm3(plane->normal) - 1) > 1e-6))
        return REJECT(error, "laser needs a normal of unit length and a distance");
    return read_pose(json, "cam_from_rig", &out->cam_from_rig, error);
}

static rayfit_status read_handeye(const json_t *json, rayfit_handeye_result *out,
                                  rayfit_error *error)
{
    static const char *const mounts[] = {"eye-in-hand", "eye-to-hand", NULL};
    const char *mount = json_string_value(json_object_get(json, "mount"));
    const int found = mount ? find_word(mount, mounts) : -1;
    if (found < 0 ||
        !json_to_pose(json_object_get(json, handeye_key(mounts[found], false)), &out->rig) ||
        !json_to_pose(json_object_get(json, handeye_key(mounts[found], true)), &out->target))
        return REJECT(error, "handeye needs a mount and its two poses");
    out->mount = mounts[found];
    return RAYFIT_OK;
}

rayfit_status read_saved_result(camera_reader *reader, const json_t *json)
{
    result *result = reader->result;
    rayfit_error *error = reader->error;
    TRY(json_check_format(json, REPORT_FORMAT, REPORT_VERSION, error));
    const json_t *cameras_json = json_object_get(json, "cameras"),
                 *views_json = json_object_get(json, "views"),
                 *handeye = json_object_get(json, "handeye");
    const char *verdict = json_string_value(json_object_get(json, "verdict"));
    if (json_array_size(cameras_json) == 0) return REJECT(error, "it has no cameras");
    if (verdict && strcmp(verdict, "failed") == 0)
        return REJECT(error, "it is the report of a calibration that failed");
    rayfit_result *shown = &result->shown;
    rayfit_view_result *views =
        NEW(&result->memory, rayfit_view_result, json_array_size(views_json));
    if (result->memory.failed) return FAIL_MEMORY(error);
    shown->view_count = 0;
    shown->views = views;
    for (size_t c = 0; c < json_array_size(cameras_json); c++) {
        if (read_camera(reader, json_array_get(cameras_json, c)) == RAYFIT_OK) continue;
        error_prefix(error, "cameras[%zu]", c);
        return RAYFIT_ERR_INPUT;
    }
    for (size_t v = 0; v < json_array_size(views_json); v++, shown->view_count++) {
        const char *name =
            json_string_value(json_object_get(json_array_get(views_json, v), "name"));
        if (!name || read_pose(json_array_get(views_json, v), "rig_from_target",
                               &views[v].rig_from_target, error) != RAYFIT_OK)
            return REJECT(error, "views[%zu] needs a name and a valid rig_from_target", v);
        views[v].name = arena_string(&result->memory, name);
    }
    shown->is_bent = json_unpack((json_t *)json, "{s{s[FF]}}", "board", "bend_m", &shown->bend_m[0],
                                 &shown->bend_m[1]) == 0;
    return handeye ? read_handeye(handeye, &shown->handeye, error) : RAYFIT_OK;
}
