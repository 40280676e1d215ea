/* A table of pixels to one of ideal pixels, or of a laser's points. Rows pass through in batches.
 */
#include "apply/apply.h"

#include "base/text.h"
#include "formats/table.h"
#include "model/pairing.h"

enum { CAMERA, VIEW, POINT, U, V, LABELS = U, BATCH = 256 };

typedef struct table_job {
    const rayfit_result *calibration;
    const rayfit_capture *poses;
    const rayfit_options *options;
    const char *path;
    sink *sink;
    arena memory;
    name_index views;
    size_t written;
    rayfit_error cause; /* in the input, which must not pass for the output's */
    bool has_label[LABELS];

    /* Rows of one camera and view. */
    size_t count, camera;
    const pose *base_from_gripper;
    short_text labels[BATCH][LABELS];
    double pixels[BATCH][2];
} table_job;

static rayfit_status flush_rows(table_job *job, rayfit_error *error)
{
    const rayfit_camera_result *camera = &job->calibration->cameras[job->camera];
    const bool is_laser = job->options->laser;
    double out[3 * BATCH];
    rayfit_ideal ideal;
    if (is_laser) {
        TRY(rayfit_laser_points(camera, &job->calibration->handeye,
                                frame_names[job->options->frame], job->base_from_gripper,
                                job->count, (const double *)job->pixels, out, error));
    } else {
        TRY(ideal_for_input(job->calibration, job->options, job->camera, &ideal, error));
        TRY(rayfit_undistort_points(&camera->camera, &ideal, job->count,
                                    (const double *)job->pixels, out, job->options, error));
    }
    for (size_t i = 0; i < job->count; i++) {
        for (int k = 0; k < LABELS; k++)
            if (job->has_label[k]) table_write_name(job->sink, job->labels[i][k].text);
        const double *own = out + i * (2 + is_laser);
        table_write_numbers(
            job->sink,
            (double[]){job->pixels[i][0], job->pixels[i][1], own[0], own[1], own[is_laser ? 2 : 0]},
            4 + is_laser);
    }
    job->written += job->count;
    job->count = 0;
    return RAYFIT_OK;
}

static rayfit_status begin_rows(table_job *job, const table_row *row, rayfit_error *error)
{
    TRY(camera_for_input(job->calibration, job->options,
                         row->cells[CAMERA] ? table_name(row, CAMERA) : NULL, &job->camera, error));
    if (!job->poses || job->poses->robot_pose_count == 0) return RAYFIT_OK;
    const char *view = row->cells[VIEW] ? table_name(row, VIEW) : "";
    uint32_t found = name_index_find(&job->views, view, false);
    if (found == NOT_FOUND) found = name_index_find(&job->views, view, true);
    if (!*view && job->poses->robot_pose_count == 1) found = 0;
    if (found == NOT_FOUND)
        return FAIL(error, RAYFIT_ERR_INPUT,
                    "there is no robot pose for the view \"%s\"; both tables must name their views",
                    excerpt(view, strlen(view)).text);
    job->base_from_gripper = &job->poses->robot_poses[found].base_from_gripper;
    return RAYFIT_OK;
}

static rayfit_status read_row(void *context, table_row *row, rayfit_error *error)
{
    table_job *job = context;
    short_text labels[LABELS];
    const bool is_first = job->written + job->count == 0;
    for (int k = 0; k < LABELS; k++) {
        split_text(row->cells[k] ? table_name(row, k) : "", "", &labels[k]);
        if (!is_first || !row->cells[k]) continue;
        job->has_label[k] = true;
        table_write_name(job->sink, row->columns[k].name);
    }
    if (is_first)
        sink_text(job->sink, job->options->laser ? "u,v,x,y,z\n" : "u,v,ideal_u,ideal_v\n");
    if (job->count == BATCH ||
        (job->count && (strcmp(labels[CAMERA].text, job->labels[0][CAMERA].text) != 0 ||
                        strcmp(labels[VIEW].text, job->labels[0][VIEW].text) != 0)))
        TRY(flush_rows(job, error));
    if (job->count == 0) TRY(begin_rows(job, row, error));
    memcpy(job->labels[job->count], labels, sizeof labels);
    return table_numbers(row, U, 2, job->pixels[job->count++], error);
}

static rayfit_status write_rows(sink *sink, const void *context, rayfit_error *error)
{
    static const table_column columns[] = {
        {"camera", true}, {"view", true}, {"point", true}, {"u"}, {"v"}, {NULL}};
    table_job *job = *(table_job *const *)context;
    job->sink = sink;
    for (uint32_t p = 0; job->poses && p < job->poses->robot_pose_count; p++) {
        const char *view = job->poses->robot_poses[p].view;
        if (view && !name_index_add(&job->views, &job->memory, view))
            return job->memory.failed
                       ? FAIL_MEMORY(error)
                       : FAIL(error, RAYFIT_ERR_INPUT, "view %s has two robot poses", view);
    }
    TRY(table_read(job->path, columns, read_row, job, &job->cause));
    return flush_rows(job, error);
}

rayfit_status rayfit_undistort_table(const rayfit_result *calibration, const char *path,
                                     const char *out_path, const rayfit_capture *poses,
                                     const rayfit_options *options, size_t *written,
                                     rayfit_error *error)
{
    if (!calibration || !path || !written) return REFUSE(error, "a null argument");
    rayfit_options defaults;
    options = options_or_defaults(options, &defaults);
    if (options->laser ? options->rectify
                       : options->frame != FRAME_CAMERA || (poses && poses->robot_pose_count))
        return REFUSE(error, "frame and robot poses go with laser, and rectify does not");
    table_job *job = calloc(1, sizeof *job);
    if (!job) return FAIL_MEMORY(error);
    job->calibration = calibration;
    job->poses = poses;
    job->options = options;
    job->path = path;
    const rayfit_status status = write_file(out_path, write_rows, (const void *)&job, error);
    if (status != RAYFIT_OK && job->cause.message[0]) error_format(error, "%s", job->cause.message);
    *written = job->written;
    arena_release(&job->memory);
    free(job);
    return status;
}
