#include "base/dual.h"

void dual_store_reset(dual_store *store, int count)
{
    store->used = 0;
    store->count = count;
}

static rayfit_partials *take_partials(dual_store *store)
{
    const size_t bytes = sizeof(rayfit_partials) + (size_t)store->count * sizeof(double);
    if (store->used + bytes > store->capacity) {
        /* The old buffer stays in the arena, since live duals still point into it. */
        const size_t capacity = MAX(2 * store->capacity, 64 * bytes);
        char *buffer = NEW(&store->memory, char, capacity);
        if (!buffer) return NULL;
        store->buffer = buffer;
        store->capacity = capacity;
        store->used = 0;
    }
    rayfit_partials *partials = (rayfit_partials *)(store->buffer + store->used);
    store->used += bytes;
    partials->store = store;
    return partials;
}

rayfit_dual dual_variable(dual_store *store, double value)
{
    rayfit_partials *partials = take_partials(store);
    if (partials) memset(partials->slope, 0, (size_t)store->count * sizeof(double));
    return (rayfit_dual){value, partials};
}

rayfit_dual rayfit_constant(double value)
{
    return (rayfit_dual){value, NULL};
}

static rayfit_dual apply_unary(double value, double slope, rayfit_dual a)
{
    if (!a.partials || slope == 1) return (rayfit_dual){value, a.partials};
    rayfit_partials *out = take_partials(a.partials->store);
    for (int i = 0, count = out ? out->store->count : 0; i < count; i++)
        out->slope[i] = slope * a.partials->slope[i];
    return (rayfit_dual){value, out};
}

rayfit_dual rayfit_apply(double value, double slope_a, rayfit_dual a, double slope_b, rayfit_dual b)
{
    if (!b.partials) return apply_unary(value, slope_a, a);
    if (!a.partials) return apply_unary(value, slope_b, b);
    rayfit_partials *out = take_partials(a.partials->store);
    for (int i = 0, count = out ? out->store->count : 0; i < count; i++)
        out->slope[i] = slope_a * a.partials->slope[i] + slope_b * b.partials->slope[i];
    return (rayfit_dual){value, out};
}

rayfit_dual rayfit_add(rayfit_dual a, rayfit_dual b)
{
    return rayfit_apply(a.value + b.value, 1, a, 1, b);
}

rayfit_dual rayfit_sub(rayfit_dual a, rayfit_dual b)
{
    return rayfit_apply(a.value - b.value, 1, a, -1, b);
}

rayfit_dual rayfit_mul(rayfit_dual a, rayfit_dual b)
{
    return rayfit_apply(a.value * b.value, b.value, a, a.value, b);
}

rayfit_dual rayfit_div(rayfit_dual a, rayfit_dual b)
{
    const double value = a.value / b.value;
    return rayfit_apply(value, 1 / b.value, a, -value / b.value, b);
}

rayfit_dual rayfit_scale(double factor, rayfit_dual a)
{
    return apply_unary(factor * a.value, factor, a);
}

rayfit_dual rayfit_sqrt(rayfit_dual a)
{
    const double value = sqrt(a.value);
    return apply_unary(value, 0.5 / value, a);
}

rayfit_dual rayfit_exp(rayfit_dual a)
{
    const double value = exp(a.value);
    return apply_unary(value, value, a);
}

rayfit_dual rayfit_log(rayfit_dual a)
{
    return apply_unary(log(a.value), 1 / a.value, a);
}

rayfit_dual rayfit_pow(rayfit_dual base, rayfit_dual exponent)
{
    const double value = pow(base.value, exponent.value);
    const double along_base =
        exponent.value == 0 ? 0 : exponent.value * pow(base.value, exponent.value - 1);
    const double along_exponent = value == 0 ? 0 : value * log(base.value);
    return rayfit_apply(value, along_base, base, along_exponent, exponent);
}

rayfit_dual rayfit_sin(rayfit_dual a)
{
    return apply_unary(sin(a.value), cos(a.value), a);
}

rayfit_dual rayfit_cos(rayfit_dual a)
{
    return apply_unary(cos(a.value), -sin(a.value), a);
}

rayfit_dual rayfit_atan2(rayfit_dual y, rayfit_dual x)
{
    const double squared = x.value * x.value + y.value * y.value;
    return rayfit_apply(atan2(y.value, x.value), x.value / squared, y, -y.value / squared, x);
}
