/* Loading plugins, including those from other releases and those that are broken.
 * SPDX-License-Identifier: Apache-2.0 */
#include "support.h"

#include "loader/loader.h"

static struct millrace_arena arena;
static struct millrace_error error;

static enum millrace_status
load(enum millrace_kind kind, const char *name, struct loaded_plugin *loaded)
{
    static const char *const directories[] = {"/nonexistent", BUILT("tests/plugins")};

    return loader_load((struct millrace_list){directories, 2}, kind, name, &arena, loaded, &error);
}

static void
a_name_may_be_in_any_case(void **state)
{
    struct loaded_plugin loaded;

    (void)state;
    assert_int_equal(load(MILLRACE_KIND_TRANSFORM, "MASK", &loaded), MILLRACE_OK);
    assert_string_equal(loaded.plugin->name, "mask");
    assert_contains(loaded.path, "/transform-mask.so");
    assert_true(millrace_option_find(loaded.plugin->options, "field")->required);
}

static void
refusals_give_file_cause_and_remedy(void **state)
{
    static const struct {
        enum millrace_kind kind;
        const char *name;
        const char *cause;
        const char *remedy;
    } cases[] = {
        {MILLRACE_KIND_TRANSFORM, "future", "future.so was built for plugin ABI 2", "rebuild"},
        {MILLRACE_KIND_TRANSFORM, "needy", "millrace_from_a_later_release", "rebuild"},
        {MILLRACE_KIND_TRANSFORM, "stranger", "stranger.so is not a millrace plugin", "macros"},
        {MILLRACE_KIND_CONVERTER, "mask", "holds the transform \"mask\"", "transform-mask.so"},
        {MILLRACE_KIND_TRANSFORM, "maks", "no transform \"maks\"", "did you mean \"mask\"?"},
        {MILLRACE_KIND_TRANSFORM, "xxxxxxxx", "no transform", "future, mask, needy, stranger"},
        {MILLRACE_KIND_SINK, "any", "no sink", "/nonexistent"},
        {MILLRACE_KIND_TRANSFORM, "./mask", "not given by its path", "plugin_path"},
    };

    (void)state;
    for (size_t i = 0; i < MILLRACE_COUNT(cases); i++) {
        struct loaded_plugin loaded;

        assert_int_equal(load(cases[i].kind, cases[i].name, &loaded), MILLRACE_INVALID);
        assert_contains(error.message, cases[i].cause);
        assert_contains(error.message, cases[i].remedy);
    }
}

static void
the_search_path_is_in_order(void **state)
{
    const char *const first = "/first";
    struct millrace_list path;

    (void)state;
    assert_int_equal(setenv("MILLRACE_PLUGIN_PATH", ":/second::/third:", 1), 0);
    assert_true(loader_search_path((struct millrace_list){&first, 1}, &arena, &path));
    assert_int_equal(path.count, 4);
    assert_string_equal(path.items[0], "/first");
    assert_string_equal(path.items[1], "/second");
    assert_string_equal(path.items[2], "/third");
    assert_contains(path.items[3], "/millrace/1");
}

static enum millrace_status
poll_nothing(void *self, int timeout_ms, bool accepting, struct millrace_event *event,
             struct millrace_error *failure)
{
    (void)self;
    (void)timeout_ms;
    (void)accepting;
    (void)event;
    return millrace_fail(failure, MILLRACE_FAILED, "never polled");
}

static void
wake_nobody(void *self)
{
    (void)self;
}

static const struct millrace_source callbacks = {
    .size = sizeof callbacks, .poll = poll_nothing, .wake = wake_nobody};

static const struct millrace_option rows[] = {
    MILLRACE_OPTION_OF(.member = "a", .type = MILLRACE_OPTION_TYPE_INTEGER, .minimum = 1,
                       .maximum = 2),
    MILLRACE_OPTION_OF(.member = "b", .type = MILLRACE_OPTION_TYPE_INTEGER, .offset = 8,
                       .minimum = 3, .maximum = 4),
    MILLRACE_OPTION_END,
};

static const struct millrace_plugin current = {
    .abi_version = MILLRACE_ABI_VERSION,
    .size = sizeof current,
    .option_size = sizeof rows[0],
    .kind = MILLRACE_KIND_SOURCE,
    .name = "s",
    .instance_size = 16,
    .options = rows,
    .source = &callbacks,
};

/* The items as another release would lay them out. Anything new holds ones. The block is exactly
 * that long, so that a sanitizer sees a read beyond it. */
static void *
relaid(const void *items, size_t count, size_t our_size, size_t its_size)
{
    char *const block = malloc(count * its_size);

    if (block == NULL)
        abort();
    memset(block, 0xff, count * its_size);
    for (size_t i = 0; i < count; i++)
        memcpy(block + i * its_size, (const char *)items + i * our_size,
               its_size < our_size ? its_size : our_size);
    return block;
}

static const struct millrace_plugin *
adopt_with_sizes(size_t descriptor_size, size_t table_size, size_t row_size)
{
    struct millrace_source *const table = relaid(&callbacks, 1, sizeof callbacks, table_size);
    void *const options = relaid(rows, MILLRACE_COUNT(rows), sizeof rows[0], row_size);
    struct millrace_plugin model = current;

    memcpy(table, &table_size, sizeof table_size);
    model.size = (uint32_t)descriptor_size;
    model.option_size = (uint32_t)row_size;
    model.options = options;
    model.source = table;

    void *const declared = relaid(&model, 1, sizeof model, descriptor_size);
    const struct millrace_plugin *const plugin =
        descriptor_adopt(declared, MILLRACE_KIND_SOURCE, "s", &arena, &error);
    free(declared);
    free(options);
    free(table);
    return plugin;
}

static void
what_an_older_plugin_lacks_is_zero(void **state)
{
    const struct millrace_plugin *const plugin = adopt_with_sizes(
        offsetof(struct millrace_plugin, sink), offsetof(struct millrace_source, wake),
        offsetof(struct millrace_option, maximum));

    (void)state;
    assert_non_null(plugin);
    assert_null(plugin->sink);
    assert_true(plugin->source->poll == poll_nothing);
    assert_true(plugin->source->wake == NULL);
    assert_int_equal(plugin->options[1].minimum, 3);
    assert_int_equal(plugin->options[1].maximum, 0);
    assert_null(plugin->options[2].member);
}

static void
what_a_newer_plugin_adds_is_left_out(void **state)
{
    const struct millrace_plugin *const plugin =
        adopt_with_sizes(sizeof current + 64, sizeof callbacks + 16, sizeof rows[0] + 24);

    (void)state;
    assert_non_null(plugin);
    assert_int_equal(plugin->size, sizeof current);
    assert_true(plugin->source->wake == wake_nobody);
    assert_string_equal(plugin->options[1].member, "b");
    assert_int_equal(plugin->options[1].maximum, 4);
    assert_null(plugin->options[2].member);
}

static void
assert_refused(struct millrace_plugin declared, const char *cause)
{
    assert_null(descriptor_adopt(&declared, declared.kind, "s", &arena, &error));
    assert_contains(error.message, cause);
}

static void
an_incomplete_plugin_is_refused(void **state)
{
    static const char *const lacking[] = {"convert", "apply", "sink->new_batch"};
    struct millrace_plugin plugin = current;

    (void)state;
    assert_null(adopt_with_sizes(sizeof current, sizeof(size_t), sizeof rows[0]));
    assert_contains(error.message, "source->poll");
    assert_null(adopt_with_sizes(16, sizeof callbacks, sizeof rows[0]));
    assert_contains(error.message, "does not declare a name");
    for (size_t i = 0; i < MILLRACE_COUNT(lacking); i++) {
        plugin.kind = (enum millrace_kind)(MILLRACE_KIND_CONVERTER + i);
        assert_refused(plugin, lacking[i]);
    }
    plugin = current;
    plugin.instance_size = 15;
    assert_refused(plugin, "option b outside its instance");
    plugin.option_size = 0;
    assert_refused(plugin, "size of its option rows");
    plugin.name = "other";
    assert_refused(plugin, "rename the file to source-other.so");
}

static void
a_later_revision_is_refused(void **state)
{
    struct millrace_plugin plugin = current;

    (void)state;
    plugin.abi_revision = MILLRACE_ABI_REVISION + 1;
    assert_refused(plugin, "upgrade millrace");
}

static void
a_table_of_options_must_end(void **state)
{
    struct millrace_option endless[] = {rows[0], {0}};
    struct millrace_plugin plugin = current;

    (void)state;
    plugin.options = endless;
    assert_refused(plugin, "MILLRACE_OPTION_END");
    memset(&endless[1], 0xff, sizeof endless[1]);
    assert_refused(plugin, "MILLRACE_OPTION_END");
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_may_be_in_any_case),
        cmocka_unit_test(refusals_give_file_cause_and_remedy),
        cmocka_unit_test(the_search_path_is_in_order),
        cmocka_unit_test(what_an_older_plugin_lacks_is_zero),
        cmocka_unit_test(what_a_newer_plugin_adds_is_left_out),
        cmocka_unit_test(an_incomplete_plugin_is_refused),
        cmocka_unit_test(a_later_revision_is_refused),
        cmocka_unit_test(a_table_of_options_must_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
