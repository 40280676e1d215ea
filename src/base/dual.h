/* The store behind the partial derivatives of rayfit_dual. */
#pragma once

#include "base/arena.h"

#include <rayfit/dual.h>

typedef struct dual_store dual_store;

typedef struct rayfit_partials {
    dual_store *store;
    double slope[];
} rayfit_partials;

/* It grows during the first evaluations to what the residual needs, and is then reused. */
struct dual_store {
    arena memory;
    char *buffer;
    size_t capacity, used;
    int count; /* partials in each dual */
};

/* Ends the life of every dual in the store. Those that follow have `count` partials. */
void dual_store_reset(dual_store *store, int count);

/* A dual whose partials are zero, for the caller to seed. A constant if memory ran out. */
rayfit_dual dual_variable(dual_store *store, double value);
