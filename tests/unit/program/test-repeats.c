/* The limit on repeated log lines, on a clock of the test's own.
 * SPDX-License-Identifier: Apache-2.0 */
#include "support.h"

#include "log/repeats.h"

#include <stdio.h>

static struct repeats repeats;
static int64_t held_back;

static void
sum_up(const struct repeat *repeat)
{
    held_back += repeat->count - REPEATS_SHOWN;
}

static int
forget_all(void **state)
{
    (void)state;
    memset(&repeats, 0, sizeof repeats);
    held_back = 0;
    return 0;
}

static bool
admit(const char *pipeline, const char *message, int64_t now_ms)
{
    return repeats_admit(&repeats, (struct event){MILLRACE_WARNING, pipeline, message}, now_ms,
                         sum_up);
}

static void
a_window_shows_some_and_counts_the_rest(void **state)
{
    (void)state;
    for (int i = 0; i < REPEATS_SHOWN + 5; i++)
        assert_int_equal(admit("a", "again", i), i < REPEATS_SHOWN);
    assert_true(admit("b", "again", 20));
    assert_true(admit(NULL, "again", 20));

    repeats_expire(&repeats, REPEATS_WINDOW_MS - 1, sum_up);
    assert_int_equal(held_back, 0);
    assert_true(admit("a", "again", REPEATS_WINDOW_MS));
    assert_int_equal(held_back, 5);
}

static void
a_flood_is_limited_among_many_other_lines(void **state)
{
    const int total = 10 * REPEATS_TRACKED;
    int shown = 0;

    (void)state;
    for (int i = 0; i < total; i++) {
        char other[32];

        (void)snprintf(other, sizeof other, "line %d", i);
        assert_true(admit("a", other, i));
        shown += admit("a", "again", i) ? 1 : 0;
    }
    repeats_expire(&repeats, INT64_MAX, sum_up);
    assert_int_equal(shown, REPEATS_SHOWN);
    assert_int_equal(shown + held_back, total);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_window_shows_some_and_counts_the_rest, forget_all),
        cmocka_unit_test_setup(a_flood_is_limited_among_many_other_lines, forget_all),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
