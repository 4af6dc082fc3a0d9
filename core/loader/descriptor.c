/* Copying and judging plugin descriptors.
 *
 * Nothing is read past the sizes that a plugin declares, and what it leaves out is zero.
 * SPDX-License-Identifier: Apache-2.0 */
#include "loader/descriptor.h"

#include <inttypes.h>

/* The start of a descriptor, which is the same in every version of the ABI. */
struct stamp {
    uint32_t abi_version;
    uint32_t size;
};

const char *
kind_name(enum millrace_kind kind)
{
    static const char *const names[] = {"source", "converter", "transform", "sink"};

    return kind >= FIRST_KIND && kind <= LAST_KIND ? names[kind - FIRST_KIND] : "stranger";
}

static void
copy_declared(void *copy, size_t our_size, const void *declared, size_t its_size)
{
    memset(copy, 0, our_size);
    memcpy(copy, declared, its_size < our_size ? its_size : our_size);
}

/* For tables that begin with their size. */
static const void *
copy_table(const void *declared, size_t our_size, struct millrace_arena *arena)
{
    size_t *const copy = millrace_arena_alloc(arena, our_size);

    if (copy != NULL) {
        copy_declared(copy, our_size, declared, *(const size_t *)declared);
        *copy = our_size;
    }
    return copy;
}

static struct millrace_option
declared_row(const struct millrace_plugin *plugin, size_t index)
{
    struct millrace_option row;

    copy_declared(&row, sizeof row, (const char *)plugin->options + index * plugin->option_size,
                  plugin->option_size);
    return row;
}

/* Of a row, only its first word is read until that shows it to be one. */
static bool
count_options(const struct millrace_plugin *plugin, size_t *count)
{
    for (*count = 0; plugin->options != NULL; ++*count) {
        uint32_t magic = 0;

        memcpy(&magic, (const char *)plugin->options + *count * plugin->option_size, sizeof magic);
        if (magic != MILLRACE_OPTION_MAGIC)
            return false;
        if (declared_row(plugin, *count).member == NULL)
            break;
    }
    return true;
}

static const struct millrace_option *
copy_options(const struct millrace_plugin *plugin, size_t count, struct millrace_arena *arena)
{
    struct millrace_option *const rows = millrace_arena_array(arena, count + 1, sizeof *rows);

    for (size_t i = 0; rows != NULL && i < count; i++)
        rows[i] = declared_row(plugin, i);
    return rows;
}

static enum millrace_status
copy_tables(struct millrace_plugin *plugin, struct millrace_arena *arena,
            struct millrace_error *error)
{
    if (plugin->options != NULL && plugin->option_size < offsetof(struct millrace_option, required))
        return millrace_fail(error, MILLRACE_INVALID,
                             "does not give the size of its option rows; declare it with one of "
                             "the macros in <millrace/plugin.h>");

    size_t option_count = 0;
    if (!count_options(plugin, &option_count))
        return millrace_fail(
            error, MILLRACE_INVALID,
            "has a table of options with no end; make each row with one of the "
            "macros in <millrace/option.h>, and the last with MILLRACE_OPTION_END");

    bool copied = true;
    if (plugin->source != NULL) {
        plugin->source = copy_table(plugin->source, sizeof *plugin->source, arena);
        copied = plugin->source != NULL;
    }
    if (copied && plugin->sink != NULL) {
        plugin->sink = copy_table(plugin->sink, sizeof *plugin->sink, arena);
        copied = plugin->sink != NULL;
    }
    plugin->options = copy_options(plugin, option_count, arena);
    plugin->size = sizeof *plugin;
    plugin->option_size = sizeof *plugin->options;
    return copied && plugin->options != NULL ? MILLRACE_OK : millrace_fail_memory(error);
}

static const char *
missing_from_sink(const struct millrace_sink *sink)
{
    if (sink == NULL || sink->new_batch == NULL)
        return "sink->new_batch";
    if (sink->free_batch == NULL)
        return "sink->free_batch";
    if (sink->append == NULL)
        return "sink->append";
    return sink->send == NULL ? "sink->send" : NULL;
}

static const char *
missing_callback(const struct millrace_plugin *plugin)
{
    switch (plugin->kind) {
    case MILLRACE_KIND_SOURCE:
        return plugin->source == NULL || plugin->source->poll == NULL ? "source->poll" : NULL;
    case MILLRACE_KIND_CONVERTER:
        return plugin->convert == NULL ? "convert" : NULL;
    case MILLRACE_KIND_TRANSFORM:
        return plugin->apply == NULL ? "apply" : NULL;
    default:
        return missing_from_sink(plugin->sink);
    }
}

/* Zero for a type from a later release, which is refused only if someone sets it. */
static size_t
member_size(enum millrace_option_type type)
{
    switch (type) {
    case MILLRACE_OPTION_TYPE_STRING:
        return sizeof(const char *);
    case MILLRACE_OPTION_TYPE_BOOL:
        return sizeof(bool);
    case MILLRACE_OPTION_TYPE_INTEGER:
    case MILLRACE_OPTION_TYPE_SIZE:
    case MILLRACE_OPTION_TYPE_DURATION:
        return sizeof(int64_t);
    case MILLRACE_OPTION_TYPE_CHOICE:
        return sizeof(int);
    case MILLRACE_OPTION_TYPE_LIST:
    case MILLRACE_OPTION_TYPE_PAIRS:
        return sizeof(struct millrace_list);
    default:
        return 0;
    }
}

static enum millrace_status
check_contents(const struct millrace_plugin *plugin, struct millrace_error *error)
{
    const char *const missing = missing_callback(plugin);

    if (missing != NULL)
        return millrace_fail(error, MILLRACE_INVALID,
                             "lacks the callback %s, which every %s needs; ask its author to add "
                             "it, and to set the size of the table that holds it",
                             missing, kind_name(plugin->kind));
    for (const struct millrace_option *row = plugin->options; row->member != NULL; row++) {
        if (row->offset + member_size(row->type) > plugin->instance_size)
            return millrace_fail(error, MILLRACE_INVALID,
                                 "keeps the option %s outside its instance; ask its author to set "
                                 "instance_size",
                                 millrace_option_key(row));
        if (row->type == MILLRACE_OPTION_TYPE_CHOICE &&
            (row->choices == NULL || row->choices[0] == NULL))
            return millrace_fail(error, MILLRACE_INVALID,
                                 "has no choices for the option %s; ask its author to list them",
                                 millrace_option_key(row));
    }
    return MILLRACE_OK;
}

static enum millrace_status
check_revision(const struct millrace_plugin *plugin, struct millrace_error *error)
{
    if (plugin->abi_revision > MILLRACE_ABI_REVISION)
        return millrace_fail(error, MILLRACE_INVALID,
                             "was built for plugin ABI %d.%" PRIu32
                             ", and this millrace has ABI %d.%d; "
                             "upgrade millrace, or rebuild the plugin against this release",
                             MILLRACE_ABI_VERSION, plugin->abi_revision, MILLRACE_ABI_VERSION,
                             MILLRACE_ABI_REVISION);
    return MILLRACE_OK;
}

static enum millrace_status
check_identity(const struct millrace_plugin *plugin, enum millrace_kind kind, const char *name,
               struct millrace_error *error)
{
    if (plugin->name == NULL)
        return millrace_fail(error, MILLRACE_INVALID,
                             "does not declare a name; ask its author to set .name");
    if (plugin->kind != kind || strcmp(plugin->name, name) != 0)
        return millrace_fail(error, MILLRACE_INVALID,
                             "holds the %s \"%s\", not the %s \"%s\"; rename the file to %s-%s.so",
                             kind_name(plugin->kind), plugin->name, kind_name(kind), name,
                             kind_name(plugin->kind), plugin->name);
    return MILLRACE_OK;
}

const struct millrace_plugin *
descriptor_adopt(const void *declared, enum millrace_kind kind, const char *name,
                 struct millrace_arena *arena, struct millrace_error *error)
{
    struct stamp stamp;

    memcpy(&stamp, declared, sizeof stamp);
    if (stamp.abi_version != MILLRACE_ABI_VERSION) {
        millrace_fail(error, MILLRACE_INVALID,
                      "was built for plugin ABI %" PRIu32 ", and this millrace has ABI %d; rebuild "
                      "it against this release",
                      stamp.abi_version, MILLRACE_ABI_VERSION);
        return NULL;
    }

    struct millrace_plugin *const plugin = millrace_arena_alloc(arena, sizeof *plugin);
    if (plugin == NULL) {
        millrace_fail_memory(error);
        return NULL;
    }
    copy_declared(plugin, sizeof *plugin, declared, stamp.size);
    if (plugin->summary == NULL)
        plugin->summary = "";
    if (check_revision(plugin, error) != MILLRACE_OK ||
        check_identity(plugin, kind, name, error) != MILLRACE_OK ||
        copy_tables(plugin, arena, error) != MILLRACE_OK ||
        check_contents(plugin, error) != MILLRACE_OK)
        return NULL;
    return plugin;
}
