/* The other ways in which a file of robot poses may have been meant. */
#include "assess/robot_limits.h"
#include "base/quantile.h"
#include "calibrate/stations.h"

#include <stdio.h>

/* Another reading must fit this many times better, and none is sought for poses that fit to this.
 */
#define CLEARLY_BETTER 3.0
#define FITS_WELL 0.001

/* Three angles that compose about `axes`, from the left; no axes mean a rotation vector. */
typedef struct convention {
    const char *axes;
    bool is_reversed; /* they are listed from the right */
    const char *name, *format;
} convention;

static const convention conventions[] = {{"zyx", false, "Rz Ry Rx, with z first", "kuka"},
                                         {"zyx", true, "Rz Ry Rx, with x first", "fanuc"},
                                         {NULL, false, "a rotation vector", "ur"},
                                         {"xyz", false, "Rx Ry Rz, with x first"},
                                         {"xyz", true, "Rx Ry Rz, with z first"},
                                         {"zyz", false, "Rz Ry Rz"}};

typedef struct search {
    job *job;
    const stations *given;
    double to_beat; /* without trimming, which is too slow to try on all */
    stations tried;
    pose *poses; /* base_from_gripper for each station, as now read; invalid for none */
    closure best;
    bool is_other_mount;
    short_text change;
} search;

static const robot_pose *row_of(const search *self, size_t station)
{
    const pose *in_row = self->job->rig->views[self->given->views[station]].base_from_gripper;
    return (const robot_pose *)((const char *)in_row - offsetof(robot_pose, base_from_gripper));
}

/* A later reading must beat an earlier one clearly, since the likelier come first. */
static void try_poses(search *self, const char *change)
{
    stations *tried = &self->tried;
    for (int other = !*change; other < 2; other++) {
        tried->count = 0;
        for (size_t i = 0; i < self->given->count; i++) {
            if (!pose_is_valid(&self->poses[i])) continue;
            tried->a[tried->count] = flipped_unless(self->given->in_hand != other, self->poses[i]);
            tried->b[tried->count++] = self->given->b[i];
        }
        if (tried->count < MAX(4, self->given->count / 2) ||
            !(close_stations(self->job, tried, false).typical < self->to_beat))
            continue;
        const closure found = close_stations(self->job, tried, true);
        if (!(found.typical < self->best.typical / 1.5)) continue;
        self->best = found;
        self->is_other_mount = other;
        snprintf(self->change.text, sizeof self->change.text, "%s", change);
    }
}

/* Between base_from_gripper and the pose as its file has it. */
static pose as_written(const search *self, pose value)
{
    return flipped_unless(!self->job->options->pose_direction, value);
}

static void try_quaternions(search *self)
{
    static const char *const changes[] = {"",
                                          "read the quaternions with w first (pose_format wxyz)",
                                          "transpose each rotation, but keep its position",
                                          "read the quaternions with w last (pose_format xyzw)"};
    for (int shift = 0; shift < COUNT_OF(changes); shift++) {
        for (size_t i = 0; i < self->given->count; i++) {
            const pose read = as_written(self, row_of(self, i)->base_from_gripper);
            pose meant = read;
            for (int k = 0; k < 4; k++)
                meant.rotation[k] =
                    shift == 2 ? pose_inverse(read).rotation[k] : read.rotation[(k + shift) % 4];
            self->poses[i] = as_written(self, meant);
        }
        try_poses(self, changes[shift]);
    }
}

/* The angles that would give this rotation under one of the first four conventions. */
static void angles_of(const convention *convention, const double q[4], double angles[3])
{
    double m[9];
    rotation_to_matrix(q, m);
    if (!convention->axes)
        rotation_log(q, angles);
    else if (convention->axes[0] == 'x')
        set3(angles, atan2(-m[5], m[8]), atan2(m[2], hypot(m[0], m[1])), atan2(-m[1], m[0]));
    else
        set3(angles, atan2(m[3], m[0]), atan2(-m[6], hypot(m[7], m[8])), atan2(m[7], m[8]));
    if (convention->is_reversed) set3(angles, angles[2], angles[1], angles[0]);
}

/* From the file's own three numbers times `unit`, or from those that `used` would have needed. */
static void try_angles(search *self, const convention *used, double unit, const convention *meant)
{
    for (size_t i = 0; i < self->given->count; i++) {
        pose value = as_written(self, row_of(self, i)->base_from_gripper);
        double angles[3];
        scale3(unit, row_of(self, i)->written + 3, angles);
        if (used) angles_of(used, value.rotation, angles);
        if (meant->is_reversed) set3(angles, angles[2], angles[1], angles[0]);
        if (meant->axes)
            rotation_from_angles(meant->axes, angles, value.rotation);
        else
            rotation_exp(angles, value.rotation);
        self->poses[i] = as_written(self, value);
    }
    short_text change;
    const robot_pose *row = row_of(self, 0);
    if (used)
        snprintf(change.text, sizeof change.text,
                 "convert the robot's angles as %s, where they seem to have been taken as %s",
                 meant->name, used->name);
    else if (meant->format && (unit == 1) == !meant->axes)
        snprintf(change.text, sizeof change.text,
                 "give pose_format %s (the positions were read in %s)", meant->format,
                 norm3(row->written) > 30 * norm3(row->base_from_gripper.translation) ? "mm" : "m");
    else
        snprintf(change.text, sizeof change.text, "convert the angles as %s, in %s", meant->name,
                 unit == 1 ? "radians" : "degrees");
    try_poses(self, change.text);
}

static void try_conventions(search *self)
{
    const bool has_angles =
        norm3(row_of(self, 0)->written) + norm3(row_of(self, 0)->written + 3) > 0;
    for (const convention *meant = conventions; meant < conventions + COUNT_OF(conventions);
         meant++) {
        for (int in_radians = 0; has_angles && in_radians < 2; in_radians++)
            try_angles(self, NULL, in_radians ? 1 : M_PI / 180, meant);
        for (const convention *used = conventions; !has_angles && used < conventions + 4; used++)
            if (used != meant) try_angles(self, used, 0, meant);
    }
}

static void try_rows(search *self, long shift, bool is_backward)
{
    const rayfit_capture *capture = self->job->rig->capture;
    for (size_t i = 0; i < self->given->count; i++) {
        const long own = row_of(self, i) - capture->robot_poses,
                   row = is_backward ? capture->robot_pose_count - 1 - own : own + shift;
        self->poses[i] = row >= 0 && row < capture->robot_pose_count
                             ? capture->robot_poses[row].base_from_gripper
                             : (pose){{0}};
    }
    short_text change = {"pair the views with the poses in reverse order"};
    if (!is_backward)
        snprintf(change.text, sizeof change.text,
                 "pair each view with the pose %ld row%s %s in the file",
                 shift < 0 ? -shift : shift, shift * shift > 1 ? "s" : "",
                 shift < 0 ? "earlier" : "later");
    try_poses(self, change.text);
}

enum { MARKS = 8, SHUFFLE_LIMIT = 500 };

/* A view turns as far from each other view as its pose does from theirs, in whatever order. */
static void fingerprint(const pose *poses, size_t count, size_t own, double *scratch,
                        double marks[MARKS])
{
    for (size_t k = 0; k < count; k++)
        scratch[k] = acos(fmin(rotation_alignment(poses[own].rotation, poses[k].rotation), 1));
    for (int m = 0; m < MARKS; m++)
        marks[m] = quantile_of(scratch, count, (m + 1.0) / MARKS);
}

static void try_shuffle(search *self)
{
    const size_t n = self->given->count;
    if (n > SHUFFLE_LIMIT) return;
    double(*marks)[MARKS] = arena_array(&self->job->scratch, n + 1, sizeof *marks),
    *scratch = NEW(&self->job->scratch, double, n);
    if (self->job->scratch.failed) return;
    for (size_t k = 0; k < n; k++)
        fingerprint(self->given->a, n, k, scratch, marks[k]);
    short_text pairs = {""}, text;
    for (size_t i = 0; i < n; i++) {
        fingerprint(self->given->b, n, i, scratch, marks[n]);
        size_t nearest = i;
        for (size_t k = 0; k < n; k++) {
            scratch[k] = 0;
            for (int m = 0; m < MARKS; m++)
                scratch[k] += fabs(marks[k][m] - marks[n][m]);
        }
        for (size_t k = 0; k < n; k++)
            if (scratch[k] < scratch[nearest]) nearest = k;
        self->poses[i] = row_of(self, nearest)->base_from_gripper;
        const rig_view *views = self->job->rig->views;
        snprintf(text.text, sizeof text.text, "%.60s takes that of %.60s",
                 views[self->given->views[i]].name, views[self->given->views[nearest]].name);
        if (nearest != i && strlen(pairs.text) < 100) list_append(&pairs, text.text);
    }
    snprintf(text.text, sizeof text.text,
             "put the poses in another order, in which %.180s and so on", pairs.text);
    if (pairs.text[0]) try_poses(self, text.text);
}

const char *find_other_reading(job *job, const stations *stations, const closure *given)
{
    if (given->typical < FITS_WELL) return NULL;
    arena *scratch = &job->scratch;
    const size_t n = stations->count;
    /* Four poses leave so little to spare that a wrong reading can fit by chance. */
    const double wanted =
        fmin(given->typical / (n < 6 ? 3 * CLEARLY_BETTER : CLEARLY_BETTER), USELESS_CHAIN);
    search self = {job,
                   stations,
                   close_stations(job, stations, false).typical,
                   {NEW(scratch, pose, n), NEW(scratch, pose, n)},
                   NEW(scratch, pose, n),
                   {1.5 * wanted}};
    if (scratch->failed) return NULL;
    try_quaternions(&self);
    try_conventions(&self);
    for (long shift = 1; shift <= 3; shift++) {
        try_rows(&self, shift, false);
        try_rows(&self, -shift, false);
    }
    try_rows(&self, 0, true);
    try_shuffle(&self);
    if (!self.best.angles || scratch->failed) return NULL;

    /* An inverted pose and the other mount are the same equations. What the gripper carries is
     * usually the nearer of the two to its frame. */
    const char *mount = stations->in_hand ? "give mount eye-to-hand" : "give mount eye-in-hand",
               *direction = job->options->pose_direction ? "give pose_direction base-from-gripper"
                                                         : "give pose_direction gripper-from-base";
    const bool is_inverted = (norm3(self.best.fit.x.translation) <
                              norm3(self.best.fit.y.translation)) == stations->in_hand;
    const char *clauses[] = {self.change.text,
                             !self.is_other_mount
                                 ? ""
                                 : arena_format(scratch, "%s (or %s, which fits alike)",
                                                is_inverted ? direction : mount,
                                                is_inverted ? mount : direction),
                             arena_string(scratch, fabs(self.best.scale - 1) < 0.02
                                                       ? ""
                                                       : explain_scale(self.best.scale).text)},
               *text = "";
    for (int i = 0; i < COUNT_OF(clauses) && !scratch->failed; i++)
        if (*clauses[i])
            text = arena_format(scratch, "%s%s%s", text, *text ? ", and " : "", clauses[i]);
    return scratch->failed ? NULL
                           : arena_format(scratch, "They fit to %.1f mrad if you %s.",
                                          1e3 * self.best.typical, text);
}
