/* Robot poses: a table with a header, a file of bare poses, or a folder with a file for each view.
 */
#include "formats/pose_record.h"
#include "formats/source.h"
#include "model/capture.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct pose_reader {
    rayfit_capture *capture;
    const rayfit_options *options;
} pose_reader;

static rayfit_status add_record(const pose_reader *reader, pose_record *record, const char *view,
                                rayfit_error *error)
{
    robot_pose row = {view};
    TRY(record_interpret(record, reader->options, &row, error));
    if (!view && record->view.text[0]) row.view = record->view.text;
    return capture_add_robot_pose(reader->capture, row, error);
}

static rayfit_status read_row(void *context, table_row *row, rayfit_error *error)
{
    pose_record record = {0};
    TRY(table_numbers(row, 0, LABEL_COUNT, record.labelled, error));
    for (int label = 0; label < LABEL_COUNT; label++)
        record.has_label[label] = row->cells[label] != NULL;
    return add_record(context, &record,
                      table_name(row, row->cells[COLUMN_VIEW] ? COLUMN_VIEW : COLUMN_NAME), error);
}

/* A pose is a line, or the four lines of a matrix. Lines above the first pose are its title. */
static rayfit_status read_lines(const pose_reader *reader, const char *text, rayfit_error *error)
{
    const bool decimal_commas = has_decimal_commas(text);
    const uint32_t before = reader->capture->robot_pose_count;
    pose_record record = {0};
    size_t line = 1;
    for (const char *at = text; *at; at += line_length(at), line++) {
        const int earlier = record.count;
        rayfit_status status =
            record_scan(&record, at, at + line_length(at), decimal_commas, error);
        const int added = record.count - earlier;
        if (status == RAYFIT_OK && earlier > 0 && added == 0) continue;
        if (status == RAYFIT_OK && added == 4 && record.count < 16 &&
            (earlier > 0 || !record.view.text[0]))
            continue;
        const bool is_title =
            record.count < 6 && record.view.text[0] && reader->capture->robot_pose_count == before;
        if (is_title) status = RAYFIT_OK;
        if (status == RAYFIT_OK && record.count > 0 && !is_title)
            status = add_record(reader, &record, NULL, error);
        if (status != RAYFIT_OK) {
            error_prefix(error, "line %zu", line);
            return status;
        }
        record = (pose_record){0};
    }
    if (record.count)
        return FAIL(error, RAYFIT_ERR_INPUT, "line %zu: the file ends inside a matrix", line - 1);
    return reader->capture->robot_pose_count > before
               ? RAYFIT_OK
               : FAIL(error, RAYFIT_ERR_INPUT, "there are no poses in it");
}

/* KUKA's {X 1, Y 2, ...} has a header's words on every line, but numbers between them. */
static bool is_table(const char *text)
{
    pose_record first = {0};
    for (const char *at = text; *at && first.count < 6; at += line_length(at)) {
        first = (pose_record){0};
        record_scan(&first, at, at + line_length(at), false, NULL);
    }
    static const int orientations[] = {LABEL_QX, LABEL_Q1, LABEL_RX, LABEL_A, LABEL_W};
    for (int i = 0; !first.has_label[LABEL_X] && i < COUNT_OF(orientations); i++) {
        const table_column needed[] = {
            {"x"}, {"y"}, {"z"}, {pose_columns[orientations[i]].name}, {NULL}};
        const rayfit_status status = table_find_header(text, needed, NULL);
        /* Without memory, reading it as a table gives that as the cause. */
        if (status == RAYFIT_OK || status == RAYFIT_ERR_MEMORY) return true;
    }
    return false;
}

/* With `view`, the whole file is that view's pose. */
static rayfit_status read_file(const pose_reader *reader, const char *path, const char *view,
                               rayfit_error *error)
{
    char *text = NULL;
    size_t size = 0;
    pose_record record = {0};
    rayfit_status status = read_text(path, view ? 1 << 20 : TEXT_LIMIT, &text, &size, error);
    if (status == RAYFIT_OK && view)
        status = record_scan(&record, text, text + size, has_decimal_commas(text), error);
    if (status == RAYFIT_OK)
        status = view             ? add_record(reader, &record, view, error)
                 : is_table(text) ? table_parse(text, pose_columns, read_row, (void *)reader, error)
                                  : read_lines(reader, text, error);
    free(text);
    if (status != RAYFIT_OK) error_prefix(error, "%s", path);
    return status;
}

static int may_be_pose(const struct dirent *entry)
{
    static const char *const endings[] = {".txt",  ".csv", ".yaml", ".yml",
                                          ".json", ".dat", ".pose", ".tsv"};
    for (int i = 0; i < COUNT_OF(endings); i++)
        if (has_suffix(entry->d_name, endings[i])) return entry->d_name[0] != '.';
    return false;
}

/* A name without its digits, which a series of files shares. */
static short_text series_of(const char *name)
{
    short_text series = {""};
    for (size_t used = 0; *name && used + 1 < sizeof series.text; name++)
        if (*name < '0' || *name > '9') series.text[used++] = *name;
    return series;
}

/* The poses are the series that most of the files belong to, or else all of the files. */
static rayfit_status read_entries(const pose_reader *reader, const char *folder,
                                  struct dirent **entries, int count, rayfit_error *error)
{
    short_text leader = {""};
    int lead = 0, members = 0;
    for (int i = 0; i < count; i++) {
        if (lead == 0) leader = series_of(entries[i]->d_name);
        lead += strcmp(leader.text, series_of(entries[i]->d_name).text) == 0 ? 1 : -1;
    }
    for (int i = 0; i < count; i++)
        members += strcmp(leader.text, series_of(entries[i]->d_name).text) == 0;
    for (int i = 0; i < count; i++) {
        char *name = entries[i]->d_name, path[PATH_MAX];
        if (2 * members > count && strcmp(leader.text, series_of(name).text) != 0) continue;
        snprintf(path, sizeof path, "%s/%s", folder, name);
        *strrchr(name, '.') = 0;
        TRY(read_file(reader, path, name, error));
    }
    return count ? RAYFIT_OK
                 : FAIL(error, RAYFIT_ERR_INPUT,
                        "%s: the folder has no .txt, .csv, .yaml or .json files", folder);
}

rayfit_status rayfit_capture_read_poses(rayfit_capture *capture, const char *path,
                                        const rayfit_options *options, rayfit_error *error)
{
    if (!capture || !path) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    rayfit_options defaults;
    const pose_reader reader = {capture, options_or_defaults(options, &defaults)};
    struct stat kind;
    if (stat(path, &kind) != 0 || !S_ISDIR(kind.st_mode))
        return read_file(&reader, path, NULL, error);
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, may_be_pose, versionsort);
    if (count < 0) return FAIL(error, RAYFIT_ERR_INPUT, "%s: %s", path, strerror(errno));
    const rayfit_status status = read_entries(&reader, path, entries, count, error);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free((void *)entries);
    return status;
}

static rayfit_status write_poses(sink *sink, const void *context, rayfit_error *error)
{
    const rayfit_capture *capture = context;
    if (!capture) return FAIL(error, RAYFIT_ERR_ARGUMENT, "the capture is null");
    sink_text(sink, capture->robot_pose_count && !capture->robot_poses[0].view
                        ? "x,y,z,qx,qy,qz,qw\n"
                        : "view,x,y,z,qx,qy,qz,qw\n");
    for (const robot_pose *row = capture->robot_poses;
         row < capture->robot_poses + capture->robot_pose_count; row++) {
        const double *t = row->base_from_gripper.translation, *q = row->base_from_gripper.rotation;
        if (row->view) table_write_name(sink, row->view);
        table_write_numbers(sink, (double[]){t[0], t[1], t[2], q[0], q[1], q[2], q[3]}, POSE_SIZE);
    }
    return RAYFIT_OK;
}

rayfit_status rayfit_capture_write_poses(const rayfit_capture *capture, const char *path,
                                         rayfit_error *error)
{
    return write_file(path, write_poses, capture, error);
}
