/* The JSON Schema of a config, from the tables of options and keys. */
#include "formats/config_keys.h"

#include <ctype.h>
#include <limits.h>

static json_t *group_reference(void)
{
    return json_pack("{ss}", "$ref", "#");
}

/* A word as written, in snake_case and in CamelCase. */
static json_t *with_spellings(json_t *words, const char *word)
{
    short_text snake = {""}, camel = {""};
    for (size_t i = 0, used = 0; word[i]; i++) {
        snake.text[i] = (char)(word[i] == '-' ? '_' : word[i]);
        if (word[i] != '-')
            camel.text[used++] = (char)(i == 0 || word[i - 1] == '-' ? toupper(word[i]) : word[i]);
    }
    if (strcmp(snake.text, word) != 0) words = json_with_item(words, json_string(snake.text));
    return json_with_item(json_with_item(words, json_string(word)), json_string(camel.text));
}

static json_t *choice_schema(const char *choices)
{
    json_t *words = json_array();
    short_text word;
    for (const char *rest = choices; rest;) {
        rest = split_text(rest, "|", &word);
        words = with_spellings(words, word.text);
    }
    for (const char *const *pair = choice_synonyms; *pair; pair += 2)
        if (strstr(choices, pair[1])) words = with_spellings(words, pair[0]);
    return json_pack("{so}", "enum", words);
}

static json_t *closed_object(json_t *properties)
{
    return json_pack("{ss so sb}", "type", "object", "properties", properties,
                     "additionalProperties", false);
}

static json_t *text_or(json_t *other)
{
    return json_pack("{s[{ss}o]}", "anyOf", "type", "string", other);
}

static json_t *model_schema(void)
{
    json_t *models = json_pack("[s]", "auto"), *distortions = json_array();
    for (int model = 0; CAN_CALIBRATE(model); model++)
        models = with_spellings(models, lens_descriptions[model].name);
    for (const char *const *pair = distortion_names; *pair; pair += 2)
        distortions = json_with_item(distortions, json_string(pair[0]));
    json_t *parts =
        json_pack("{so s{so} so}", "projection", choice_schema("pinhole|equidistant"), "distortion",
                  "enum", distortions, "sensor", choice_schema("identity|scheimpflug"));
    return json_pack("{s[{so}o]}", "anyOf", "enum", models, closed_object(parts));
}

static json_t *loss_schema(void)
{
    json_t *scale = json_pack("{ss si}", "type", "number", "exclusiveMinimum", 0),
           *scaled = closed_object(json_pack("{sO}", "scale", scale));
    return text_or(closed_object(
        json_pack("{so so sO sO so}", "kind", choice_schema("none|huber|cauchy|arctan"), "scale",
                  scale, "Huber", scaled, "Cauchy", scaled, "Arctan", scaled)));
}

static json_t *names_schema(rule_kind kind)
{
    if (kind == RULE_ANALYSE) return json_pack("{ss}", "type", "string");
    if (kind == RULE_START)
        return text_or(
            json_pack("{ss s{ss}}", "type", "object", "additionalProperties", "type", "number"));
    if (kind == RULE_BOUNDS)
        return text_or(json_pack("{ss s{ss si si s{s[ss]}}}", "type", "object",
                                 "additionalProperties", "type", "array", "minItems", 2, "maxItems",
                                 2, "items", "type", "number", "null"));
    json_t *names = json_pack("{s[ss] s{ss}}", "type", "array", "null", "items", "type", "string");
    json_t *parts = closed_object(json_pack("{sO sO sO so}", "intrinsics", names, "projection",
                                            names, "distortion", names, "sensor", names));
    return json_pack("{s[o{ss so}]}", "anyOf", text_or(json_incref(parts)), "type", "array",
                     "items", text_or(parts));
}

static json_t *type_schema(const option *option)
{
    switch (option->type) {
    case OPTION_FLAG:
        return json_pack("{ss}", "type", "boolean");
    case OPTION_INTEGER:
    case OPTION_NUMBER:
        return json_pack("{ss sf sf}", "type",
                         option->type == OPTION_INTEGER ? "integer" : "number", "minimum",
                         option->least, "maximum", option->most);
    case OPTION_CHOICE:
        return choice_schema(option->info.form);
    case OPTION_MODEL:
        return model_schema();
    case OPTION_LOSS:
        return loss_schema();
    case OPTION_SIZE:
        return text_or(json_pack("{ss si si s{ss}}", "type", "array", "minItems", 2, "maxItems", 2,
                                 "items", "type", "integer"));
    case OPTION_NAMES:
        return names_schema((rule_kind)option->place);
    default:
        return json_pack("{ss}", "type", "string");
    }
}

static json_t *option_schema(const option *option)
{
    json_t *schema = json_with(type_schema(option), "description", json_string(option->info.help));
    /* For front ends, which group options by where they apply. */
    static const char *const scopes[] = {"job", "stage", "camera"};
    schema = json_with_all(schema, json_pack("{si ss}", "x-jobs", (int)option->info.jobs, "x-scope",
                                             scopes[option->scope]));
    const char *text = option->info.default_value;
    if (!text) return schema;
    return json_with(schema, "default",
                     option->type <= OPTION_NUMBER ? json_loads(text, JSON_DECODE_ANY, NULL)
                                                   : json_string(text));
}

static json_t *key_schema(const config_key *key)
{
    json_t *stages = NULL;
    switch (key->kind) {
    case KEY_GROUP:
        /* In an override, "camera" is the camera's index. */
        return strcmp(key->name, "camera") != 0
                   ? group_reference()
                   : json_pack("{s[o{s[ss]}]}", "anyOf", group_reference(), "type", "integer",
                               "string");
    case KEY_STAGES:
        stages = json_object();
        for (const char *const *name = stage_names; *name; name++)
            stages = json_with(stages, *name, group_reference());
        return closed_object(stages);
    case KEY_CAMERAS:
        return json_pack("{ss so}", "type", "object", "additionalProperties", group_reference());
    case KEY_OVERRIDES:
        return json_pack("{ss so}", "type", "array", "items", group_reference());
    case KEY_SYNONYM:
        return json_with(
            option_schema((const option *)rayfit_option_nearest(key->target, UINT_MAX)), "x-alias",
            json_true());
    case KEY_FIX_VIEWS:
        return json_pack("{ss s{s[ss]}}", "type", "array", "items", "type", "integer", "string");
    case KEY_UNUSED:
        return json_pack("{ss}", "description", "accepted from calibration-rs, and without effect");
    default:
        return json_pack("{ss}", "type", "boolean");
    }
}

char *rayfit_options_schema(void)
{
    json_t *properties = json_pack("{s{ss}}", "$schema", "type", "string");
    for (const option *option = option_table; option < option_table + option_count; option++)
        if (option_is_in_config(option))
            properties = json_with(properties, option->info.name, option_schema(option));
    for (const config_key *key = config_keys; key->name; key++)
        properties = json_with(properties, key->name, key_schema(key));
    return json_to_text(json_with_all(json_pack("{ss ss}", "$schema",
                                                "https://json-schema.org/draft/2020-12/schema",
                                                "title", "rayfit config"),
                                      closed_object(properties)));
}
