#include "formats/camera/tree.h"

#include "base/decimal.h"
#include "base/text.h"

#include <expat.h>
#include <yaml.h>

enum { DEPTH_LIMIT = 16 };

typedef struct builder {
    json_t *open[DEPTH_LIMIT + 1], *keys[DEPTH_LIMIT + 1]; /* at depth 0, a list for the root */
    int depth;
    const char *fault;
} builder;

/* Takes over `value`. In a map, keys and values take turns. */
static void add_value(builder *self, json_t *value)
{
    json_t *parent = self->open[self->depth], **key = &self->keys[self->depth];
    if (json_is_object(parent) && !*key && value) {
        *key = value;
        return;
    }
    if (json_is_string(*key) && json_object_get(parent, json_string_value(*key)))
        self->fault = "a key is given twice";
    if (*key ? json_object_set_new(parent, json_string_value(*key), value)
             : json_array_append_new(parent, value))
        self->fault = "a key is not plain text, or memory ran out";
    json_decref(*key);
    *key = NULL;
}

static void open_value(builder *self, json_t *container)
{
    if (self->depth == DEPTH_LIMIT) self->fault = "it is nested more than 16 deep";
    add_value(self, json_incref(container));
    if (!self->fault) self->open[++self->depth] = container;
    json_decref(container);
}

static rayfit_status finish(builder *self, size_t line, json_t **out, rayfit_error *error)
{
    *out = self->fault ? NULL : json_incref(json_array_get(self->open[0], 0));
    for (int depth = 0; depth <= DEPTH_LIMIT; depth++)
        json_decref(self->keys[depth]);
    json_decref(self->open[0]);
    return self->fault ? FAIL(error, RAYFIT_ERR_INPUT, "line %zu: %s", line, self->fault)
                       : RAYFIT_OK;
}

/* OpenCV's header is not YAML's, and mrcal has a Python bytes literal. */
static void make_yaml(char *text)
{
    if (strncmp(text, "%YAML", 5) == 0) text[0] = '#';
    for (char *at = strstr(text, " b'"); at; at = strstr(at + 1, " b'"))
        at[1] = ' ';
}

static void take_event(builder *self, const yaml_event_t *event, json_t *anchors)
{
    const bool is_map = event->type == YAML_MAPPING_START_EVENT;
    if (event->type == YAML_SCALAR_EVENT)
        add_value(self,
                  json_stringn((const char *)event->data.scalar.value, event->data.scalar.length));
    if (event->type == YAML_MAPPING_END_EVENT || event->type == YAML_SEQUENCE_END_EVENT)
        self->depth--;
    if (event->type == YAML_ALIAS_EVENT) {
        const json_t *named = json_object_get(anchors, (const char *)event->data.alias.anchor);
        add_value(self, named ? json_incref((json_t *)named) : json_string(""));
    }
    if (is_map || event->type == YAML_SEQUENCE_START_EVENT)
        open_value(self, is_map ? json_object() : json_array());
}

rayfit_status tree_from_yaml(char *text, json_t **out, rayfit_error *error)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser)) return FAIL_MEMORY(error);
    make_yaml(text);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    builder self = {{json_array()}};
    /* PyYAML names a list that it writes twice. It is known only once closed, so none holds itself.
     */
    json_t *anchors = json_object();
    short_text names[DEPTH_LIMIT + 1] = {0};
    size_t line = 0;
    for (bool is_done = false; !is_done && !self.fault;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            self.fault = parser.problem ?: "out of memory";
            line = parser.problem_mark.line;
            break;
        }
        if (event.type == YAML_SEQUENCE_END_EVENT && names[self.depth].text[0])
            json_object_set(anchors, names[self.depth].text, self.open[self.depth]);
        take_event(&self, &event, anchors);
        if (event.type == YAML_SEQUENCE_START_EVENT)
            split_text((const char *)event.data.sequence_start.anchor ?: "", "",
                       &names[self.depth]);
        line = event.start_mark.line;
        is_done = event.type == YAML_DOCUMENT_END_EVENT || event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    json_decref(anchors);
    yaml_parser_delete(&parser);
    return finish(&self, line + 1, out, error);
}

/* An element with no others in it is its text. */
typedef struct xml_builder {
    builder tree;
    XML_Parser parser;
    const char *source;
    size_t content; /* where the last element that was opened has its own */
    bool is_leaf;
} xml_builder;

static void open_element(void *context, const char *name, const char **attributes)
{
    (void)name;
    (void)attributes;
    xml_builder *self = context;
    if (self->tree.depth == DEPTH_LIMIT) self->tree.fault = "it is nested more than 16 deep";
    if (self->tree.fault) return;
    const int depth = ++self->tree.depth;
    self->tree.open[depth] = self->tree.keys[depth] = json_object(); /* `keys` owns it for now */
    self->content =
        (size_t)(XML_GetCurrentByteIndex(self->parser) + XML_GetCurrentByteCount(self->parser));
    self->is_leaf = true;
}

static void close_element(void *context, const char *name)
{
    xml_builder *self = context;
    builder *tree = &self->tree;
    if (tree->fault) return;
    const size_t end = MAX((size_t)XML_GetCurrentByteIndex(self->parser), self->content);
    json_t *value = self->is_leaf
                        ? json_stringn_nocheck(self->source + self->content, end - self->content)
                        : json_incref(tree->open[tree->depth]);
    json_decref(tree->keys[tree->depth]);
    tree->keys[tree->depth--] = NULL;
    self->is_leaf = false;
    if (tree->depth ? json_object_set_new(tree->open[tree->depth], name, value)
                    : json_array_append_new(tree->open[0], value))
        tree->fault = "out of memory";
}

rayfit_status tree_from_xml(const char *text, json_t **out, rayfit_error *error)
{
    if (strstr(text, "<!DOCTYPE"))
        return FAIL(error, RAYFIT_ERR_INPUT, "OpenCV's XML has no DOCTYPE");
    xml_builder self = {{{json_array()}}, XML_ParserCreate("UTF-8"), text};
    if (!self.parser) self.tree.fault = "out of memory";
    XML_SetUserData(self.parser, &self);
    XML_SetElementHandler(self.parser, open_element, close_element);
    if (self.parser && !XML_Parse(self.parser, text, (int)strlen(text), true) && !self.tree.fault)
        self.tree.fault = XML_ErrorString(XML_GetErrorCode(self.parser));
    const size_t line = XML_GetCurrentLineNumber(self.parser);
    XML_ParserFree(self.parser);
    return finish(&self.tree, line, out, error);
}

json_t *tree_find(json_t *node, const char *names)
{
    short_text name;
    for (const char *rest = names; rest;) {
        rest = split_text(rest, "|", &name);
        for (void *at = json_object_iter(node); at; at = json_object_iter_next(node, at))
            if (same_word(json_object_iter_key(at), name.text)) return json_object_iter_value(at);
    }
    return NULL;
}

const char *tree_text(json_t *node, const char *names)
{
    return json_string_value(tree_find(node, names)) ?: "";
}

/* Counts on a little past `most`. False for what is not a finite number. */
static bool gather(json_t *node, int depth, int most, double *values, int *count)
{
    if (json_is_object(node)) node = tree_find(node, "data");
    for (size_t i = 0; i < json_array_size(node) && *count <= most; i++)
        if (depth == 2 || !gather(json_array_get(node, i), depth + 1, most, values, count))
            return false;
    if (json_is_array(node)) return true;
    const char *at = json_string_value(node), *end = at ? at + strlen(at) : NULL;
    for (double value = 0; at && *(at += strspn(at, " \t\r\n")); ++*count) {
        at = decimal_scan(at, end, &value);
        if (!at || !isfinite(value) || (*at && !strchr(" \t\r\n", *at))) return false;
        if (*count < most) values[*count] = value;
    }
    return at != NULL;
}

rayfit_status tree_numbers(json_t *node, const char *names, int least, int most, double *values,
                           int *count, rayfit_error *error)
{
    short_text name;
    split_text(names, "|", &name);
    json_t *found = tree_find(node, names);
    int here = 0;
    if (!found && least) return FAIL(error, RAYFIT_ERR_INPUT, "it has no %s", name.text);
    if (found && !gather(found, 0, most, values, &here))
        return FAIL(error, RAYFIT_ERR_INPUT,
                    "%s has something that is not a finite number, written with a decimal point",
                    name.text);
    if (count) *count = here;
    if (here >= least && here <= most) return RAYFIT_OK;
    return FAIL(error, RAYFIT_ERR_INPUT, "%s has too %s numbers, where %s%d are expected%s",
                name.text, here < least ? "few" : "many", least < most ? "up to " : "", most,
                here > most ? "; decimal commas would split them" : "");
}
