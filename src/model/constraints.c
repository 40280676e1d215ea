#include "model/constraints.h"

#include "base/decimal.h"

#include <limits.h>
#include <stdio.h>

#define VIEW_PREFIX "view."

bool block_is_in_use(const rig *rig, uint32_t block)
{
    if (block == BEND_BLOCK) return rig->is_bent;
    if (block < FIRST_CAMERA_BLOCK) return rig->capture->robot_pose_count > 0;
    if (block_is(block, PART_EXTRINSICS)) return block_camera(block) != rig->reference;
    return block_is(block, PART_LENS) || rig->cameras[block_camera(block)].has_stripes;
}

static const char *family_of(uint32_t block)
{
    if (block == BEND_BLOCK) return "bend";
    if (block < FIRST_CAMERA_BLOCK) return block == HANDEYE_BLOCK ? "handeye" : "target";
    return block_is(block, PART_EXTRINSICS) ? "extrinsics" : "laser";
}

static short_text dotted(const char *family, const char *member)
{
    short_text name;
    snprintf(name.text, sizeof name.text, "%s%s%s", family, *family ? "." : "", member);
    return name;
}

short_text parameter_name(const rig *rig, uint32_t block, int index)
{
    static const char *const of_pose[] = {"rx", "ry", "rz", "x", "y", "z"}, *const of_normal[] = {
                                                                                "nx", "ny", "nz"};
    if (block_is(block, PART_LENS))
        return dotted("", lens_parameter_name(rig->cameras[block_camera(block)].lens, index));
    return dotted(family_of(block), block_is(block, PART_DISTANCE) ? "distance"
                                    : block_is(block, PART_NORMAL)
                                        ? of_normal[index]
                                        : of_pose[block == BEND_BLOCK ? 3 + index : index]);
}

static bool rule_reaches(const rig *rig, const rule *rule, uint32_t block)
{
    if (block < FIRST_CAMERA_BLOCK) return !rule->camera;
    return rule_names_camera(rule, rig->cameras[block_camera(block)].name, block_camera(block));
}

/* Only `fix` takes groups, and it takes a normal only as a whole. A normal has no bounds. */
static bool rule_matches(const rig *rig, const rule *rule, uint32_t block, int index)
{
    if (!rule->name || block == BEND_BLOCK || !rule_reaches(rig, rule, block)) return false;
    const bool is_normal = block_is(block, PART_NORMAL);
    if ((!is_normal || rule->kind == RULE_START) &&
        same_word(rule->name, parameter_name(rig, block, index).text))
        return true;
    if (rule->kind != RULE_FIX) return false;
    if (block_is(block, PART_LENS))
        return lens_parameter_is(rig->cameras[block_camera(block)].lens, index, rule->name);
    const char *half = is_normal                        ? "normal"
                       : block_is(block, PART_DISTANCE) ? "distance"
                       : index < 3                      ? "rotation"
                                                        : "translation";
    return same_word(rule->name, family_of(block)) ||
           same_word(rule->name, dotted(family_of(block), half).text);
}

/* Both undo earlier rules that fix a lens; "none" also lifts what a tilt holds by default. */
static bool rule_releases(const rule *rule)
{
    return rule->kind == RULE_FIX &&
           (same_word(rule->name, "none") || same_word(rule->name, "default"));
}

/* Tangential and prism terms mimic a tilt, so a tilted camera holds all but k1, k2 and lambda,
 * unless `fix` says which of its coefficients to hold, or `none`. */
static void hold_for_tilt(const rig *rig, const rayfit_options *options, uint32_t block,
                          constraints *out)
{
    const lens_type lens = rig->cameras[block_camera(block)].lens;
    const int end = FIRST_COEFFICIENT + lens_describe(lens)->coefficients;
    bool is_told = false;
    for (size_t r = 0; r < options->rule_count; r++) {
        const rule *rule = &options->rules[r];
        if (rule->kind != RULE_FIX || rule->stages != ALL_STAGES || !rule_reaches(rig, rule, block))
            continue;
        if (rule_releases(rule)) is_told = same_word(rule->name, "none");
        for (int i = FIRST_COEFFICIENT; i < end; i++)
            is_told |= rule_matches(rig, rule, block, i);
    }
    for (int i = FIRST_COEFFICIENT + 2; !is_told && i < end; i++)
        out->fixed[i] = true;
}

constraints constraints_of(const rig *rig, const rayfit_options *options, stage stage,
                           uint32_t block)
{
    constraints out = {0};
    for (int i = 0; i < rig->blocks[block].size; i++) {
        out.lower[i] = -INFINITY;
        out.upper[i] = INFINITY;
        out.fixed[i] = !block_is_in_use(rig, block);
        for (size_t r = 0; r < options->rule_count; r++) {
            const rule *rule = &options->rules[r];
            if (!(rule->stages >> stage & 1)) continue;
            if (rule_releases(rule) && block_is(block, PART_LENS) && rule_reaches(rig, rule, block))
                out.fixed[i] = false;
            if (!rule_matches(rig, rule, block, i)) continue;
            out.fixed[i] |= rule->kind == RULE_FIX;
            if (rule->kind != RULE_BOUNDS) continue;
            out.lower[i] = rule->values[0];
            out.upper[i] = rule->values[1];
            out.has_bounds = true;
        }
        out.fixed[i] |=
            block_is(block, PART_LENS) && lens_omits(&rig->cameras[block_camera(block)], i);
    }
    if (block_is(block, PART_LENS) && rig->cameras[block_camera(block)].lens.tilted)
        hold_for_tilt(rig, options, block, &out);
    return out;
}

bool model_is_open(const rig *rig, const rayfit_options *options, uint32_t camera)
{
    const uint32_t block = camera_block(camera, PART_LENS);
    const lens_type lens = rig->cameras[camera].lens;
    const rule *named = options_camera_rule(options, RULE_MODEL, rig->cameras[camera].name, camera);
    if ((named && named->values[0] != MODEL_AUTO) || lens.model != LENS_OPENCV5 || lens.tilted)
        return false;
    for (int i = FIRST_COEFFICIENT; i < lens_size(lens); i++) {
        if (rig->blocks[block].is_given[i]) return false;
        for (size_t r = 0; r < options->rule_count; r++)
            if (rule_matches(rig, &options->rules[r], block, i)) return false;
    }
    return true;
}

static bool rule_fixes_view(const rig *rig, const rule *rule, uint32_t view)
{
    if (rule->kind != RULE_FIX || same_word(rule->name, "views")) return rule->kind == RULE_FIX;
    if (strncmp(rule->name, VIEW_PREFIX, strlen(VIEW_PREFIX)) != 0) return false;
    const char *wanted = rule->name + strlen(VIEW_PREFIX);
    double index = 0;
    return strcmp(wanted, rig->views[view].name) == 0 ||
           (wanted[0] == '#' && decimal_parse(wanted + 1, &index) && index == view);
}

bool view_is_fixed(const rig *rig, const rayfit_options *options, stage stage, uint32_t view)
{
    for (size_t r = 0; r < options->rule_count; r++) {
        const rule *rule = &options->rules[r];
        /* "views" means those whose poses were given. */
        if (rule->stages >> stage & 1 && rule_fixes_view(rig, rule, view) &&
            (rig->views[view].is_given || !same_word(rule->name, "views")))
            return true;
    }
    return false;
}

void parameters_suggest(parameters *block, const constraints *limits, const double *values)
{
    for (int i = 0; i < block->size; i++)
        if (!block->is_given[i])
            block->values[i] = fmin(fmax(values[i], limits->lower[i]), limits->upper[i]);
}

static rayfit_status refuse_name(const rig *rig, const rule *rule, const char *option,
                                 rayfit_error *error)
{
    short_text nearest = {""};
    int least = INT_MAX;
    for (uint32_t block = 0; block < rig->block_count; block++) {
        for (int i = 0; block_is_in_use(rig, block) && i < rig->blocks[block].size; i++) {
            const short_text name = parameter_name(rig, block, i);
            const int distance = edit_distance(rule->name, name.text);
            if (distance > 0 && distance < least) nearest = name;
            if (distance > 0) least = MIN(least, distance);
        }
    }
    return REFUSE(error,
                  "%s: there is no \"%s\" here that it applies to; did you mean \"%s\"? "
                  "docs/parameters.md lists the names",
                  option, rule->name, nearest.text);
}

/* A lens has natural values to be held at, except for its focal length. Other blocks have none. */
static rayfit_status check_match(const rig *rig, const rule *rule, uint32_t block, int index,
                                 rayfit_error *error)
{
    const parameters *values = &rig->blocks[block];
    const short_text name = parameter_name(rig, block, index);
    const char *owner =
        block < FIRST_CAMERA_BLOCK ? "the robot" : rig->cameras[block_camera(block)].name;
    if (rule->kind == RULE_FIX && rule->stages == ALL_STAGES && !values->is_given[index] &&
        (!block_is(block, PART_LENS) || index <= FY))
        return REFUSE(error,
                      "fix: %s of %s has no value to be held at; give it one with start or init",
                      name.text, owner);
    if (rule->kind == RULE_BOUNDS && values->is_given[index] &&
        (values->values[index] < rule->values[0] || values->values[index] > rule->values[1]))
        return REFUSE(error, "bounds: %s of %s starts at %g, outside them", name.text, owner,
                      values->values[index]);
    return RAYFIT_OK;
}

static rayfit_status check_rule(const rig *rig, const rule *rule, rayfit_error *error)
{
    static const char *const options[] = {"size", "model", "tilted", "fix", "start", "bounds"};
    short_text cameras = {""};
    bool has_camera = false;
    for (uint32_t c = 0; c < rig->camera_count; c++) {
        has_camera |= rule_names_camera(rule, rig->cameras[c].name, c);
        list_append(&cameras, rig->cameras[c].name);
    }
    if (!has_camera)
        return REFUSE(error, "%s: there is no camera \"%s\", only %s", options[rule->kind],
                      rule->camera, cameras.text);
    bool matched = !rule->name || rule_releases(rule);
    for (uint32_t v = 0; v < rig->view_count && !matched; v++)
        matched = rule_fixes_view(rig, rule, v) &&
                  (rig->views[v].is_given || !same_word(rule->name, "views"));
    for (uint32_t block = 0; rule->name && block < rig->block_count; block++) {
        for (int i = 0; i < rig->blocks[block].size; i++) {
            if (!rule_matches(rig, rule, block, i)) continue;
            /* Holding what the workflow lacks is harmless, so that one config serves several. */
            matched |= rule->kind == RULE_FIX || block_is_in_use(rig, block);
            if (block_is_in_use(rig, block)) TRY(check_match(rig, rule, block, i, error));
        }
    }
    return matched ? RAYFIT_OK : refuse_name(rig, rule, options[rule->kind], error);
}

static rayfit_status check_camera(const rig *rig, uint32_t number, rayfit_error *error)
{
    const rig_camera *camera = &rig->cameras[number];
    const lens_description *model = lens_describe(camera->lens);
    const parameters *lens = &rig->blocks[camera_block(number, PART_LENS)],
                     *normal = &rig->blocks[camera_block(number, PART_NORMAL)];
    if (camera->size.width == 0)
        return REFUSE(error, "camera %s has no image size: give size as WxH", camera->name);
    if (camera->lens.tilted && model->projection != PERSPECTIVE)
        return REFUSE(error, "camera %s: a fisheye cannot have a tilted sensor", camera->name);
    if (camera->lens.tilted && model->coefficients == 0 && rig->camera_count == 1 &&
        !parameters_are_given(lens))
        return REFUSE(error,
                      "camera %s: without distortion a tilt cannot be told from a turn of the "
                      "camera; choose a model that has some",
                      camera->name);
    if ((lens->is_given[FX] && !(lens->values[FX] > 0)) ||
        (lens->is_given[FY] && !(lens->values[FY] > 0)))
        return REFUSE(error, "start: the focal length of %s must be positive", camera->name);
    if (memchr(normal->is_given, true, 3) &&
        !(parameters_are_given(normal) && fabs(norm3(normal->values) - 1) < 1e-6))
        return REFUSE(
            error,
            "start: the laser of %s needs all of laser.nx, laser.ny and laser.nz, of unit length",
            camera->name);
    return RAYFIT_OK;
}

rayfit_status rules_check(const rig *rig, const rayfit_options *options, rayfit_error *error)
{
    if (rig->reference >= rig->camera_count)
        return REFUSE(error, "reference_camera_idx is %u, and there are %u cameras", rig->reference,
                      rig->camera_count);
    for (size_t r = 0; r < options->rule_count; r++)
        if (options->rules[r].kind != RULE_ANALYSE) TRY(check_rule(rig, &options->rules[r], error));
    for (uint32_t c = 0; c < rig->camera_count; c++)
        TRY(check_camera(rig, c, error));
    return RAYFIT_OK;
}

rayfit_status rules_apply(rig *rig, const rayfit_options *options, rayfit_error *error)
{
    /* Rules for all cameras first, so that those for one camera win. */
    const size_t count = options->rule_count;
    for (size_t visit = 0; visit < 2 * count; visit++) {
        const rule *rule = &options->rules[visit < count ? visit : visit - count];
        if (rule->kind != RULE_START || !rule->camera != (visit < count)) continue;
        for (uint32_t block = 0; block < rig->block_count; block++) {
            for (int i = 0; block_is_in_use(rig, block) && i < rig->blocks[block].size; i++) {
                if (!rule_matches(rig, rule, block, i)) continue;
                rig->blocks[block].values[i] = rule->values[0];
                rig->blocks[block].is_given[i] = true;
            }
        }
    }
    /* A typed normal has few digits. */
    for (uint32_t c = 0; c < rig->camera_count; c++) {
        double *normal = rig_values(rig, c, PART_NORMAL);
        if (fabs(norm3(normal) - 1) > 1e-9 && fabs(norm3(normal) - 1) < 0.01) normalize3(normal);
    }
    return rules_check(rig, options, error);
}
