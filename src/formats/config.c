/* A config is a group: options by name, and further groups that narrow them to stages or cameras.
 */
#include "formats/config_value.h"

#include <limits.h>
#include <stdio.h>

enum { CONFIG_BYTES = 16 << 20, DEPTH_LIMIT = 8, KEY_LIMIT = 128 };

static rayfit_status read_group(config_place place, json_t *group, int depth);

static rayfit_status within(const config_place *place, const char *key, rayfit_status status)
{
    if (status != RAYFIT_OK) error_prefix(place->error, "%s", excerpt(key, strlen(key)).text);
    return status;
}

static rayfit_status read_named_groups(config_place place, key_kind kind, json_t *groups, int depth)
{
    if (kind == KEY_STAGES) TRY(config_check_keys(groups, stage_names, place.error));
    if (!json_is_object(groups)) return REFUSE(place.error, "an object in braces is expected");
    for (void *at = json_object_iter(groups); at; at = json_object_iter_next(groups, at)) {
        const char *name = json_object_iter_key(at);
        if (kind == KEY_STAGES)
            place.stages = 1U << find_word(name, stage_names);
        else
            place.camera = name;
        TRY(within(&place, name, read_group(place, json_object_iter_value(at), depth)));
    }
    return RAYFIT_OK;
}

static rayfit_status read_list(config_place place, key_kind kind, json_t *list, int depth)
{
    if (!json_is_array(list)) return REFUSE(place.error, "a list in brackets is expected");
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *item = json_array_get(list, i),
               *which = kind == KEY_FIX_VIEWS ? item : json_object_get(item, "camera");
        if (!json_is_number(which) && !json_is_string(which))
            return REFUSE(place.error, "entry %zu needs an index or a name", i);
        char name[2 * sizeof(short_text)];
        snprintf(name, sizeof name, "%s%s%s", kind == KEY_FIX_VIEWS ? "view." : "",
                 json_is_number(which) ? "#" : "", config_scalar(which).text);
        if (kind == KEY_FIX_VIEWS) {
            TRY(config_set_text(&place, "fix", name));
            continue;
        }
        json_object_del(item, "camera");
        TRY(read_group((config_place){place.options, ALL_STAGES, name, place.error}, item, depth));
    }
    return RAYFIT_OK;
}

static rayfit_status read_key(config_place place, const config_key *key, json_t *value, int depth)
{
    switch (key->kind) {
    case KEY_GROUP:
        /* What describes a camera holds for every stage, wherever it stands. */
        if (key->stages || strcmp(key->name, "camera") == 0)
            place.stages = key->stages ? key->stages : ALL_STAGES;
        return read_group(place, value, depth);
    case KEY_STAGES:
    case KEY_CAMERAS:
        return read_named_groups(place, key->kind, value, depth);
    case KEY_OVERRIDES:
    case KEY_FIX_VIEWS:
        return read_list(place, key->kind, value, depth);
    case KEY_SYNONYM:
        return config_set(&place, (const option *)rayfit_option_nearest(key->target, UINT_MAX),
                          value);
    case KEY_FIX_IF:
    case KEY_FIX_UNLESS:
        if (!json_is_boolean(value)) return REFUSE(place.error, "true or false is expected");
        /* These hold what an earlier stage found. */
        place.stages &= ~(1U << STAGE_INTRINSICS);
        return json_is_true(value) == (key->kind == KEY_FIX_IF)
                   ? config_set_text(&place, "fix", key->target)
                   : RAYFIT_OK;
    default:
        return RAYFIT_OK;
    }
}

static rayfit_status read_keys(const config_place *place, const config_key *first,
                               const config_key *end, json_t *group, int depth)
{
    for (const config_key *key = first; key != end && key->name; key++) {
        json_t *value = json_object_get(group, key->name);
        if (value && !json_is_null(value))
            TRY(within(place, key->name, read_key(*place, key, value, depth + 1)));
    }
    return RAYFIT_OK;
}

static rayfit_status read_group(config_place place, json_t *group, int depth)
{
    if (depth > DEPTH_LIMIT)
        return REFUSE(place.error, "groups are nested more than %d deep", DEPTH_LIMIT);
    const char *known[KEY_LIMIT] = {"$schema"};
    size_t count = 1;
    for (size_t i = 0; i < option_count; i++)
        if (option_is_in_config(&option_table[i])) known[count++] = option_table[i].info.name;
    for (const config_key *key = config_keys; key->name; key++)
        known[count++] = key->name;
    TRY(config_check_keys(group, known, place.error));

    TRY(read_keys(&place, config_keys, config_keys + 1, group, depth));
    for (const option *option = option_table; option < option_table + option_count; option++) {
        json_t *value =
            option_is_in_config(option) ? json_object_get(group, option->info.name) : NULL;
        if (!value) continue;
        const rayfit_status status = config_set(&place, option, value);
        /* The option's own message starts with its name. */
        if (status != RAYFIT_OK)
            return place.error && strstr(place.error->message, option->info.name)
                       ? status
                       : within(&place, option->info.name, status);
    }
    return read_keys(&place, config_keys + 1, NULL, group, depth);
}

rayfit_status rayfit_options_read(rayfit_options *options, const char *path, rayfit_error *error)
{
    if (!options || !path) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    json_t *json = NULL;
    rayfit_status status = json_read(path, CONFIG_BYTES, &json, error);
    if (status == RAYFIT_OK)
        status = read_group((config_place){options, ALL_STAGES, NULL, error}, json, 0);
    json_decref(json);
    if (status != RAYFIT_OK) error_prefix(error, "%s", path);
    return status;
}

rayfit_status rayfit_options_parse(rayfit_options *options, const char *json, rayfit_error *error)
{
    if (!options || !json) return FAIL(error, RAYFIT_ERR_ARGUMENT, "a null argument");
    json_t *group = NULL;
    rayfit_status status = json_parse(json, strlen(json), &group, error);
    if (status == RAYFIT_OK)
        status = read_group((config_place){options, ALL_STAGES, NULL, error}, group, 0);
    json_decref(group);
    return status;
}
