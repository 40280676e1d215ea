/* YAML and XML as one kind of tree, whose leaves are all text. Messages leave out the path. */
#pragma once

#include "formats/json.h"

/* These may change `text`. The first also takes JSON, and Python's literals. */
rayfit_status tree_from_yaml(char *text, json_t **out, rayfit_error *error);
rayfit_status tree_from_xml(const char *text, json_t **out, rayfit_error *error);

/* The member under the first of these names, which '|' separates, in any case or spelling. */
json_t *tree_find(json_t *node, const char *names);

/* Its text, or "". */
const char *tree_text(json_t *node, const char *names);

/* Its numbers, whether they are one, a list, rows, or a matrix's data. It must have from `least` to
 * `most`. `count` may be NULL. */
rayfit_status tree_numbers(json_t *node, const char *names, int least, int most, double *values,
                           int *count, rayfit_error *error);
