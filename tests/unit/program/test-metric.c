/* The registry of metrics.
 * SPDX-License-Identifier: Apache-2.0 */
#include "support.h"

#include <millrace/metric.h>

static const struct millrace_metric_family rows = {
    "rows_total", "Rows.\nAll of them.", MILLRACE_COUNTER, {"table"}};
static const struct millrace_metric_family level = {"level", "Level.", MILLRACE_GAUGE, {NULL}};

static struct millrace_metric *
rows_of(const struct millrace_host *host, const char *table)
{
    return millrace_metric(host, &rows, &table);
}

static void
series_are_shared_grouped_and_escaped(void **state)
{
    struct millrace_registry *const registry = millrace_registry_new();
    const struct millrace_host first = {.pipeline = "a", .registry = registry};
    const struct millrace_host second = {.pipeline = "b\"}\\\n\xff", .registry = registry};
    const struct millrace_host process = {.registry = registry};
    struct millrace_buffer page = {0};

    (void)state;
    millrace_metric_add(rows_of(&first, "t"), 2);
    millrace_metric_set(millrace_metric(&process, &level, NULL), -4);
    millrace_metric_add(rows_of(&second, "é"), 1);
    millrace_metric_add(rows_of(&first, "t"), 3);
    assert_true(millrace_registry_render(registry, &page));
    assert_string_equal(page.data,
                        "# HELP rows_total Rows.\\nAll of them.\n"
                        "# TYPE rows_total counter\n"
                        "rows_total{pipeline=\"a\",table=\"t\"} 5\n"
                        "rows_total{pipeline=\"b\\\"}\\\\\\n\xef\xbf\xbd\",table=\"é\"} 1\n"
                        "# HELP level Level.\n"
                        "# TYPE level gauge\n"
                        "level -4\n");
    millrace_buffer_release(&page);
    millrace_registry_free(registry);
}

static void
series_past_the_limit_share_one(void **state)
{
    const struct millrace_host host = {.pipeline = "a", .registry = millrace_registry_new()};

    (void)state;
    for (int i = 0; i < MILLRACE_METRIC_SERIES_LIMIT + 50; i++) {
        char table[16];

        (void)snprintf(table, sizeof table, "%d", i);
        millrace_metric_add(rows_of(&host, table), 1);
    }
    assert_int_equal(millrace_metric_value(rows_of(&host, "_other")), 50);
    assert_int_equal(millrace_metric_value(rows_of(&host, "7")), 1);

    const struct millrace_host neighbour = {.pipeline = "b", .registry = host.registry};
    assert_ptr_not_equal(rows_of(&neighbour, "t"), rows_of(&neighbour, "_other"));
    millrace_registry_free(host.registry);
}

static void
expect_in_page(struct millrace_registry *registry, const char *text, bool present)
{
    struct millrace_buffer page = {0};

    assert_true(millrace_buffer_append_string(&page, ""));
    assert_true(millrace_registry_render(registry, &page));
    if ((strstr(page.data, text) != NULL) != present)
        fail_msg("%s is %s in\n%s", text, present ? "not" : "still", page.data);
    millrace_buffer_release(&page);
}

static void
buckets_are_cumulative_and_include_their_bound(void **state)
{
    static const struct millrace_metric_family waits = {
        "wait_seconds", "Waits.", MILLRACE_HISTOGRAM_OF_MICROSECONDS, {NULL}};
    static const int64_t observed[] = {-5, 1000, 1001, 3600000000, 3600000001};
    const struct millrace_host host = {.registry = millrace_registry_new()};

    (void)state;
    for (size_t i = 0; i < MILLRACE_COUNT(observed); i++)
        millrace_metric_observe(millrace_metric(&host, &waits, NULL), observed[i]);
    expect_in_page(host.registry,
                   "# TYPE wait_seconds histogram\n"
                   "wait_seconds_bucket{le=\"0.001\"} 2\n"
                   "wait_seconds_bucket{le=\"0.0025\"} 3\n",
                   true);
    expect_in_page(host.registry,
                   "wait_seconds_bucket{le=\"900\"} 3\n"
                   "wait_seconds_bucket{le=\"3600\"} 4\n"
                   "wait_seconds_bucket{le=\"+Inf\"} 5\n"
                   "wait_seconds_sum 7200.002002\n"
                   "wait_seconds_count 5\n",
                   true);
    millrace_registry_free(host.registry);
}

static void
millionths_are_shown_exactly(void **state)
{
    static const struct millrace_metric_family ratio = {
        "ratio", "Ratio.", MILLRACE_GAUGE_OF_MILLIONTHS, {NULL}};
    static const struct {
        int64_t value;
        const char *line;
    } cases[] = {
        {0, "\nratio 0\n"},
        {10000000, "\nratio 10\n"},
        {-1, "\nratio -0.000001\n"},
        {INT64_MIN, "\nratio -9223372036854.775808\n"},
    };
    const struct millrace_host host = {.registry = millrace_registry_new()};

    (void)state;
    for (size_t i = 0; i < MILLRACE_COUNT(cases); i++) {
        millrace_metric_set(millrace_metric(&host, &ratio, NULL), cases[i].value);
        expect_in_page(host.registry, cases[i].line, true);
    }
    millrace_registry_free(host.registry);
}

static void
a_series_goes_with_its_last_holder_or_its_pipeline(void **state)
{
    const struct millrace_host host = {.pipeline = "a", .registry = millrace_registry_new()};
    const struct millrace_host other = {.pipeline = "b", .registry = host.registry};
    struct millrace_metric *const held = rows_of(&host, "t");

    (void)state;
    millrace_metric_drop(rows_of(&host, "t"));
    expect_in_page(host.registry, "table=\"t\"", true);
    millrace_metric_drop(held);
    expect_in_page(host.registry, "rows_total", false);

    millrace_metric_add(rows_of(&host, "t"), 1);
    millrace_metric_add(rows_of(&other, "t"), 2);
    millrace_registry_forget(host.registry, "a");
    expect_in_page(host.registry, "pipeline=\"a\"", false);
    assert_int_equal(millrace_metric_value(rows_of(&host, "t")), 0);
    assert_int_equal(millrace_metric_value(rows_of(&other, "t")), 2);
    millrace_registry_free(host.registry);
}

static void
a_family_that_would_spoil_the_page_is_refused(void **state)
{
    static const struct millrace_metric_family spoilers[] = {
        {.name = "rows-total"},
        {.name = "9_total"},
        {.name = NULL},
        {.name = "rows_total", .kind = MILLRACE_GAUGE},
        {.name = "a_total", .labels = {"pipeline"}},
        {.name = "a_total", .labels = {"x", "x"}},
        {.name = "a_total", .labels = {"x y"}},
    };
    const struct millrace_host host = {.pipeline = "a", .registry = millrace_registry_new()};

    (void)state;
    assert_non_null(rows_of(&host, "t"));
    for (size_t i = 0; i < MILLRACE_COUNT(spoilers); i++)
        assert_null(millrace_metric(&host, &spoilers[i], NULL));
    millrace_registry_free(host.registry);
}

static void
a_host_may_keep_no_metrics(void **state)
{
    const struct millrace_host host = {.pipeline = "a"};
    struct millrace_metric *const metric = rows_of(&host, "t");

    (void)state;
    assert_null(metric);
    millrace_metric_add(metric, 1);
    assert_int_equal(millrace_metric_value(metric), 0);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(series_are_shared_grouped_and_escaped),
        cmocka_unit_test(series_past_the_limit_share_one),
        cmocka_unit_test(buckets_are_cumulative_and_include_their_bound),
        cmocka_unit_test(millionths_are_shown_exactly),
        cmocka_unit_test(a_series_goes_with_its_last_holder_or_its_pipeline),
        cmocka_unit_test(a_family_that_would_spoil_the_page_is_refused),
        cmocka_unit_test(a_host_may_keep_no_metrics),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
