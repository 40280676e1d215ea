/* The comparison of two whole calibrations, for a person or as JSON. */
#include "apply/apply.h"

#include "formats/json.h"
#include "model/result.h"

#include <stdio.h>

typedef struct comparison {
    const char *name;
    rayfit_difference lens;
    pose move; /* against the first camera; unknown if either lacks it */
} comparison;

static json_t *comparison_json(const comparison *row)
{
    json_t *grid = json_array();
    for (int k = 0; k < RAYFIT_MAP_ROWS; k++)
        grid = json_with_item(grid, json_from_numbers(row->lens.px[k], RAYFIT_MAP_COLUMNS));
    return json_pack("{ss so so so so so so so so}", "name", row->name, "drifted",
                     isnan(row->lens.sigmas) ? json_null() : json_boolean(row->lens.has_drifted),
                     "sigmas", json_from_number(row->lens.sigmas), "median_px",
                     json_from_number(row->lens.median_px), "worst_px",
                     json_from_number(row->lens.worst_px), "turn_deg",
                     json_from_number(row->lens.turn_deg), "moved_mm",
                     json_from_number(1e3 * norm3(row->move.translation)), "moved_deg",
                     json_from_number(pose_angle(row->move) * 180 / M_PI), "grid_px", grid);
}

static void print_comparison(FILE *out, const comparison *row)
{
    const rayfit_difference *lens = &row->lens;
    fprintf(out, "%s: %.2f px apart (median), %.2f at worst, after a turn of %.3f degrees\n",
            row->name, lens->median_px, lens->worst_px, lens->turn_deg);
    for (int y = 0; y < RAYFIT_MAP_ROWS; y += 3)
        for (int x = 0; x < RAYFIT_MAP_COLUMNS; x += 2)
            fprintf(out, x + 1 < RAYFIT_MAP_COLUMNS ? "%8.2f" : "%8.2f\n", lens->px[y][x]);
    if (pose_is_valid(&row->move))
        fprintf(out, "  against the first camera it moved by %.2f mm and %.3f degrees\n",
                1e3 * norm3(row->move.translation), pose_angle(row->move) * 180 / M_PI);
    if (isnan(lens->sigmas))
        fputs("  neither has sigmas to judge that by", out);
    else
        fprintf(out, "  that is %.1f sigmas: the lens has %s", lens->sigmas,
                lens->has_drifted ? "drifted" : "not drifted");
}

/* Cameras pair by name, or else by their order. */
static rayfit_status find_pair(const rayfit_result *const both[2], const rayfit_options *options,
                               size_t index, size_t pair[2], rayfit_error *error)
{
    pair[0] = pair[1] = index;
    if (options->camera)
        TRY(result_find_camera(both[both[0]->camera_count == 1], options->camera,
                               &pair[both[0]->camera_count == 1], error));
    const char *name = options->camera ?: both[0]->cameras[index].name;
    if (result_find_camera(both[1], name, &pair[1], NULL) == RAYFIT_OK) return RAYFIT_OK;
    pair[1] = both[1]->camera_count == 1 ? 0 : pair[0];
    if (both[0]->camera_count == both[1]->camera_count ||
        (options->camera && both[1]->camera_count == 1))
        return RAYFIT_OK;
    return REFUSE(error, "the calibrations have %zu and %zu cameras, with other names: give camera",
                  both[0]->camera_count, both[1]->camera_count);
}

static rayfit_status compare_all(const rayfit_result *const both[2], const rayfit_options *options,
                                 FILE *text, json_t **list, rayfit_error *error)
{
    pose firsts[2];
    for (size_t c = 0; c < (options->camera ? 1 : both[0]->camera_count); c++) {
        size_t pair[2];
        TRY(find_pair(both, options, c, pair, error));
        comparison row = {both[0]->cameras[pair[0]].name};
        TRY(rayfit_compare(&both[0]->cameras[pair[0]], &both[1]->cameras[pair[1]], &row.lens,
                           error));
        pose places[2];
        for (int k = 0; k < 2; k++) {
            if (c == 0) firsts[k] = both[k]->cameras[pair[k]].cam_from_rig;
            places[k] =
                pose_multiply(firsts[k], pose_inverse(both[k]->cameras[pair[k]].cam_from_rig));
        }
        row.move = c ? pose_multiply(pose_inverse(places[0]), places[1]) : POSE_UNKNOWN;
        *list = json_with_item(*list, comparison_json(&row));
        if (c) fputs("\n", text);
        print_comparison(text, &row);
    }
    return RAYFIT_OK;
}

rayfit_status rayfit_compare_report(const rayfit_result *first, const rayfit_result *second,
                                    const rayfit_options *options, int as_json, char **out,
                                    rayfit_error *error)
{
    if (!out || !first || !second || !first->camera_count || !second->camera_count)
        return REFUSE(error, "there are no cameras to compare");
    rayfit_options defaults;
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) return FAIL_MEMORY(error);
    json_t *list = json_array();
    const rayfit_status status =
        compare_all((const rayfit_result *const[]){first, second},
                    options_or_defaults(options, &defaults), stream, &list, error);
    fclose(stream);
    char *json = json_to_text(json_pack("{so}", "cameras", list));
    *out = status != RAYFIT_OK ? NULL : as_json ? json : text;
    if (*out != json) free(json);
    if (*out != text) free(text);
    return status == RAYFIT_OK && !*out ? FAIL_MEMORY(error) : status;
}
