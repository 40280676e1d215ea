#include "formats/pose_record.h"

#include "base/decimal.h"

#include <stdio.h>

#define REJECT(error, ...) FAIL(error, RAYFIT_ERR_INPUT, __VA_ARGS__)
#define PUNCTUATION " \t\r\n;:=()[]{}\"'|"
#define DIGITS "0123456789"

const table_column pose_columns[] = {
    {"x"},        {"y"},        {"z"},          {"qx", true},   {"qy", true}, {"qz", true},
    {"qw", true}, {"q1", true}, {"q2", true},   {"q3", true},   {"q4", true}, {"rx", true},
    {"ry", true}, {"rz", true}, {"a", true},    {"b", true},    {"c", true},  {"w", true},
    {"p", true},  {"r", true},  {"view", true}, {"name", true}, {NULL}};

/* Commas are decimal if no number has a point, and they cannot be what separates the numbers: some
 * lie between digits, and no word has two. */
bool has_decimal_commas(const char *text)
{
    bool found = false;
    for (const char *at = strpbrk(text, ".,"); at; at = strpbrk(at + 1, ".,")) {
        if (at == text || !strchr(DIGITS, at[-1]) || strspn(at + 1, DIGITS) == 0) continue;
        const char *after = at + 1 + strspn(at + 1, DIGITS);
        if (*at == '.' || (after[0] == ',' && strspn(after + 1, DIGITS "-") > 0)) return false;
        found = true;
    }
    return found;
}

static void add_number(pose_record *record, const short_text *word, const short_text *before,
                       double value)
{
    if (record->count == 0) record->first_number = *word;
    if (record->count < RECORD_NUMBERS) record->numbers[record->count] = value;
    record->count++;
    int label = 0;
    while (label < LABEL_COUNT && !same_word(before->text, pose_columns[label].name))
        label++;
    if (record->in_orientation && label <= LABEL_Z) label += LABEL_QX;
    if (record->in_orientation && label == LABEL_W) label = LABEL_QW;
    if (label == LABEL_COUNT) return;
    record->has_label[label] = true;
    record->labelled[label] = value;
}

rayfit_status record_scan(pose_record *record, const char *text, const char *end,
                          bool decimal_commas, rayfit_error *error)
{
    const char *separators = decimal_commas ? PUNCTUATION : PUNCTUATION ",";
    short_text before = {""};
    for (const char *at = text + strspn(text, separators); at < end; at += strspn(at, separators)) {
        const size_t size = strcspn(at, *at == '#' ? "\r\n" : separators);
        short_text word;
        snprintf(word.text, sizeof word.text, "%.*s", (int)MIN(size, sizeof word.text - 1), at);
        at += size;
        if (word.text[0] == '#') continue;
        short_text number = word;
        char *comma = strchr(number.text, ',');
        if (comma) *comma = '.';
        double value = 0;
        if (decimal_parse(number.text, &value)) {
            if (!isfinite(value)) return REJECT(error, "\"%s\" is not a finite number", word.text);
            add_number(record, &word, &before, value);
            before.text[0] = 0;
            continue;
        }
        const bool opens_script = strcmp(word.text, "p") == 0 && *at == '[';
        record->is_urscript |= opens_script;
        const int part =
            find_word(word.text, (const char *const[]){"position", "translation", "orientation",
                                                       "rotation", NULL});
        if (part >= 0) record->in_orientation = part >= 2;
        if (record->count == 0 && !record->view.text[0] && !opens_script && part < 0 &&
            !same_word(word.text, "x"))
            record->view = word;
        if (record->count > 0 && strspn(word.text, DIGITS "-+.") > 0 && strpbrk(word.text, DIGITS))
            return REJECT(error, "\"%s\" is not a number", excerpt(word.text, size).text);
        before = word;
    }
    return RAYFIT_OK;
}

static bool has_all(const pose_record *record, int first, int count)
{
    return !memchr(record->has_label + first, false, (size_t)count);
}

/* Turns labelled numbers into those of a format, in order. Labels that only one convention uses
 * settle the format. */
static rayfit_status order_by_labels(pose_record *record, pose_format *format, rayfit_error *error)
{
    static const struct {
        int first, count;
        pose_format format;
    } orientations[] = {{LABEL_QX, 4, POSES_XYZW},
                        {LABEL_Q1, 4, POSES_AUTO},
                        {LABEL_W, 3, POSES_FANUC},
                        {LABEL_RX, 3, POSES_AUTO},
                        {LABEL_A, 3, POSES_AUTO}};
    for (int i = 0; i < COUNT_OF(orientations); i++) {
        if (!has_all(record, orientations[i].first, orientations[i].count)) continue;
        memcpy(record->numbers, record->labelled, 3 * sizeof(double));
        memcpy(record->numbers + 3, record->labelled + orientations[i].first,
               orientations[i].count * sizeof(double));
        record->count = 3 + orientations[i].count;
        if (orientations[i].format != POSES_AUTO) *format = orientations[i].format;
        return RAYFIT_OK;
    }
    return REJECT(
        error,
        "x, y and z need an orientation: qx qy qz qw, q1 q2 q3 q4, rx ry rz, a b c, or w p r");
}

/* Rz(z) Ry(y) Rx(x), in degrees. */
static void rotation_from_degrees(double z, double y, double x, double q[4])
{
    rotation_from_angles("zyx", (double[]){z * M_PI / 180, y * M_PI / 180, x * M_PI / 180}, q);
}

static rayfit_status pose_from_matrix(const double *m, int count, pose *out, rayfit_error *error)
{
    if (count == 16 && norm3(m + 12) + fabs(m[15] - 1) > 1e-6)
        return REJECT(error, "the matrix must be written by rows, and end in 0 0 0 1");
    const double rotation[9] = {m[0], m[1], m[2], m[4], m[5], m[6], m[8], m[9], m[10]};
    if (!rotation_from_rounded_matrix(rotation, out->rotation))
        return REJECT(error, "the matrix's upper left 3x3 is not a rotation");
    set3(out->translation, m[3], m[7], m[11]);
    return RAYFIT_OK;
}

static rayfit_status pose_from_numbers(pose_format format, const double *n, int count, pose *out,
                                       rayfit_error *error)
{
    *out = (pose){{0, 0, 0, 1}, {n[0], n[1], n[2]}};
    if (format == POSES_MATRIX) return pose_from_matrix(n, count, out, error);
    if (format == POSES_UR) rotation_exp(n + 3, out->rotation);
    if (format == POSES_KUKA) rotation_from_degrees(n[3], n[4], n[5], out->rotation);
    if (format == POSES_FANUC || format == POSES_YASKAWA)
        rotation_from_degrees(n[5], n[4], n[3], out->rotation);
    if (count == 6) return RAYFIT_OK;
    for (int i = 0; i < 4; i++)
        out->rotation[i] = n[3 + (i + (format != POSES_XYZW)) % 4];
    const double length = hypot(norm3(out->rotation), out->rotation[3]);
    if (fabs(length - 1) > 0.02)
        return REJECT(error, "the quaternion's length is %g, not 1; the position must come first",
                      length);
    rotation_normalize(out->rotation);
    return RAYFIT_OK;
}

static int expected_count(pose_format format, int count)
{
    if (format == POSES_MATRIX) return count >= 16 ? 16 : 12;
    return format == POSES_XYZW || format == POSES_WXYZ || format == POSES_ABB ? 7 : 6;
}

rayfit_status record_interpret(pose_record *record, const rayfit_options *options, robot_pose *row,
                               rayfit_error *error)
{
    pose_format format = (pose_format)options->pose_format;
    const bool is_labelled = has_all(record, LABEL_X, 3);
    if (is_labelled) TRY(order_by_labels(record, &format, error));
    if (format == POSES_AUTO && record->is_urscript) format = POSES_UR;
    if (format == POSES_AUTO && record->count >= 12) format = POSES_MATRIX;
    if (format == POSES_AUTO)
        return REJECT(error, "a pose of %d numbers has several readings; give pose_format: %s",
                      record->count,
                      record->count == 6
                          ? "ur, kuka, fanuc or yaskawa"
                          : "xyzw, wxyz or abb for a quaternion, else ur, kuka, fanuc or yaskawa");
    const int expected = expected_count(format, record->count);
    const bool is_numbered = !is_labelled && record->count == expected + 1 &&
                             !record->first_number.text[strspn(record->first_number.text, DIGITS)];
    if (record->count != expected + is_numbered)
        return REJECT(error, "%d numbers, where this pose_format has %d", record->count, expected);
    if (is_numbered) record->view = record->first_number;
    pose *out = &row->base_from_gripper;
    if (expected == COUNT_OF(row->written))
        memcpy(row->written, record->numbers + is_numbered, sizeof row->written);
    TRY(pose_from_numbers(format, record->numbers + is_numbered, expected, out, error));

    const bool makers_use_mm = MAX(format, (pose_format)options->pose_format) >= POSES_KUKA;
    if (options->pose_unit == UNIT_MILLIMETRES ||
        (options->pose_unit == UNIT_AUTO && makers_use_mm))
        scale3(0.001, out->translation, out->translation);
    if (options->pose_direction) *out = pose_inverse(*out);
    return RAYFIT_OK;
}
