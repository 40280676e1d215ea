/* Option values from text. */
#include "base/decimal.h"
#include "base/text.h"
#include "model/option_table.h"

#define REFUSE(error, ...) FAIL(error, RAYFIT_ERR_ARGUMENT, __VA_ARGS__)

/* Copies the text before the first of `separators`, without its spaces. Returns what follows the
 * separator, or NULL if there is none. */
static const char *split(const char *text, const char *separators, short_text *head)
{
    const size_t length = strcspn(text, separators);
    *head = (short_text){{0}};
    for (size_t i = 0, used = 0; i < length && used + 1 < sizeof head->text; i++)
        if (text[i] != ' ') head->text[used++] = text[i];
    return text[length] ? text + length + 1 : NULL;
}

static bool in_range(const option *option, const char *text, bool whole, double *value)
{
    return decimal_parse(text, value) && isfinite(*value) && *value >= option->least &&
           *value <= option->most && (!whole || *value == floor(*value));
}

static rayfit_status parse_number(const option *option, const char *text, void *field,
                                  rayfit_error *error)
{
    const bool whole = option->type == OPTION_INTEGER;
    double value = 0;
    if (!in_range(option, text, whole, &value))
        return REFUSE(error, "\"%s\" is not a %s from %.10g to %.10g", text,
                      whole ? "whole number" : "number", option->least, option->most);
    if (whole)
        *(int *)field = (int)value;
    else
        *(double *)field = value;
    return RAYFIT_OK;
}

static rayfit_status parse_choice(const char *choices, const char *text, int *field,
                                  rayfit_error *error)
{
    short_text choice;
    int index = 0;
    for (const char *rest = choices; rest; index++) {
        rest = split(rest, "|", &choice);
        if (!same_word(choice.text, text)) continue;
        *field = index;
        return RAYFIT_OK;
    }
    return REFUSE(error, "\"%s\" is not one of %s", text, choices);
}

static rayfit_status parse_model(const char *text, int *field, rayfit_error *error)
{
    short_text known = {"auto"};
    for (int model = MODEL_AUTO; model < LENS_MODEL_COUNT; model++) {
        if (model != MODEL_AUTO && lens_descriptions[model].focal != FX_FY_CX_CY) continue;
        if (model != MODEL_AUTO) list_append(&known, lens_descriptions[model].name);
        if (!same_word(text, model == MODEL_AUTO ? "auto" : lens_descriptions[model].name))
            continue;
        *field = model;
        return RAYFIT_OK;
    }
    return REFUSE(error, "\"%s\" is not one of %s", text, known.text);
}

static rayfit_status parse_loss(const char *text, loss *field, rayfit_error *error)
{
    static const char *const kinds[] = {"none", "huber", "cauchy", "arctan", NULL};
    short_text name;
    const char *scale = split(text, ":", &name);
    const int kind = same_word(name.text, "auto") ? LOSS_NONE : find_word(name.text, kinds);
    loss parsed = {(loss_kind)MAX(kind, 0), 0};
    if (kind < 0 || (kind == LOSS_NONE) != !scale)
        return REFUSE(error, "\"%s\" is not one of auto, none, huber:PX, cauchy:PX, arctan:S",
                      text);
    if (scale &&
        !(decimal_parse(scale, &parsed.scale) && parsed.scale > 0 && isfinite(parsed.scale)))
        return REFUSE(error, "the scale in \"%s\" must be a positive number", text);
    *field = parsed;
    return RAYFIT_OK;
}

static rayfit_status parse_size(const option *option, const char *text, int field[2],
                                rayfit_error *error)
{
    short_text first, second;
    const char *rest = split(text, "xX", &first);
    double width = 0, height = 0;
    if (!rest || split(rest, "x", &second) || !in_range(option, first.text, true, &width) ||
        !in_range(option, second.text, true, &height))
        return REFUSE(error, "\"%s\" is not a size such as 1280x720", text);
    field[0] = (int)width;
    field[1] = (int)height;
    return RAYFIT_OK;
}

/* Adds to the list, so that the option may be repeated. */
static rayfit_status parse_words(const char *text, word_list *field, arena *arena,
                                 rayfit_error *error)
{
    short_text word;
    for (const char *rest = text; rest;) {
        rest = split(rest, ",", &word);
        if (!word.text[0]) continue;
        const char *copy = arena_string(arena, word.text);
        GROW(arena, field->words, field->count);
        if (arena->failed) return FAIL_MEMORY(error);
        field->words[field->count++] = copy;
    }
    return RAYFIT_OK;
}

rayfit_status option_parse(const option *option, const char *text, void *field, arena *arena,
                           rayfit_error *error)
{
    int index = 0;
    switch (option->type) {
    case OPTION_FLAG:
        TRY(parse_choice("false|true", text, &index, error));
        *(bool *)field = index;
        return RAYFIT_OK;
    case OPTION_CHOICE:
        return parse_choice(option->info.form, text, field, error);
    case OPTION_MODEL:
        return parse_model(text, field, error);
    case OPTION_LOSS:
        return parse_loss(text, field, error);
    case OPTION_SIZE:
        return parse_size(option, text, field, error);
    case OPTION_WORDS:
        return parse_words(text, field, arena, error);
    default:
        return parse_number(option, text, field, error);
    }
}
