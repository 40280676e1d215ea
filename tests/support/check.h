/* cmocka, and assertions on numbers and errors. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/common.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define CASE cmocka_unit_test
#define RUN_TESTS(...)                                    \
    int main(void)                                        \
    {                                                     \
        const struct CMUnitTest tests[] = {__VA_ARGS__};  \
        return cmocka_run_group_tests(tests, NULL, NULL); \
    }

#define assert_near(actual, expected, tolerance)                                            \
    do {                                                                                    \
        const double got = (actual), wanted = (expected), allowed = (tolerance);            \
        if (!(fabs(got - wanted) <= allowed))                                               \
            fail_msg("%s is %.15g, not within %g of %.15g", #actual, got, allowed, wanted); \
    } while (0)

#define assert_contains(text, part)                                           \
    do {                                                                      \
        if (!strstr(text, part)) fail_msg("\"%s\" lacks \"%s\"", text, part); \
    } while (0)

/* `call` may pass `&error`. */
#define assert_ok(call)                                         \
    do {                                                        \
        rayfit_error error = {""};                              \
        if ((call) != RAYFIT_OK) fail_msg("%s", error.message); \
    } while (0)

#define assert_fails(call, status, part)      \
    do {                                      \
        rayfit_error error = {""};            \
        assert_int_equal(call, status);       \
        assert_contains(error.message, part); \
    } while (0)

static inline double distance(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sqrt(sum);
}
