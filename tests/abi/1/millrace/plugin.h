/* The descriptor through which a shared object offers one plugin.
 *
 * A plugin of kind KIND called NAME is the file KIND-NAME.so. Every worker opens instances of its
 * own, so a plugin keeps its state in the instance and never at file scope.
 *
 * Each callback's comment names its thread:
 *   [record thread]      Moves messages. It must not wait on the network: answer MILLRACE_PENDING.
 *   [background thread]  May wait, with a timeout, and heeds millrace_cancelled().
 * An instance sees at most one call of each of the two at a time, and the core orders memory
 * between calls. The two may be one and the same thread. Arguments are borrowed until the callback
 * returns, unless its comment says otherwise.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef MILLRACE_PLUGIN_H
#define MILLRACE_PLUGIN_H

#include <millrace/error.h>
#include <millrace/host.h>
#include <millrace/option.h>
#include <millrace/record.h>
#include <millrace/shape.h>
#include <millrace/sink.h>
#include <millrace/source.h>

/* Changes only when old plugins can no longer be loaded. Within one version, structures grow at
 * the end and carry their size; the core takes what a plugin does not declare to be zero. */
#define MILLRACE_ABI_VERSION 1

/* Rises whenever a structure or an enumeration grows. It tells the core what a plugin knows of. A
 * core of an earlier revision refuses the plugin, which could read members that are not there. */
#define MILLRACE_ABI_REVISION 0

enum millrace_kind {
    MILLRACE_KIND_SOURCE = 1,
    MILLRACE_KIND_CONVERTER,
    MILLRACE_KIND_TRANSFORM,
    MILLRACE_KIND_SINK
};

/* What a converter is to decode. */
struct millrace_payload {
    struct millrace_text bytes; /* never null; nothing past its end may be read */
    const struct millrace_message *message;
    bool is_key;
};

/* What it made of that: a value for each record, in the workspace's scratch arena. */
struct millrace_decoded {
    struct millrace_value *values;
    size_t count;
};

struct millrace_plugin {
    /* Filled in by the macros below. */
    uint32_t abi_version;
    uint32_t size;
    uint32_t abi_revision;
    uint32_t option_size;
    enum millrace_kind kind;

    const char *name;
    const char *summary; /* one line, with no full stop */
    /* The core allocates this much, zeroed, sets the options in it, and passes it as `self`. */
    size_t instance_size;
    const struct millrace_option *options; /* NULL if there are none */

    /* [any thread; optional] Judges the options as a whole, offline, on an instance that is never
     * opened or closed. Reports with millrace_fail_option(). */
    enum millrace_status (*check)(const void *self, const struct millrace_host *host,
                                  struct millrace_error *error);

    /* [record thread; optional] Acquires what the instance needs, without waiting on the network.
     * The options have passed `check`. The host may be kept. */
    enum millrace_status (*open)(void *self, const struct millrace_host *host,
                                 struct millrace_error *error);

    /* [no other call under way; optional] Releases it all. Also follows an `open` that failed. */
    void (*close)(void *self);

    /* [background thread, while the record thread stays out of this instance; optional]
     * Fetches what the last message needed, after it was answered with MILLRACE_PENDING. It is also
     * called after MILLRACE_BAD_RECORD, if that would stop the pipeline, to fetch afresh whatever
     * the verdict rested on. Either way the message is then offered again. Must not touch the
     * workspace. */
    enum millrace_status (*resolve)(void *self, struct millrace_error *error);

    /* [any thread; optional] The static table of an optional ability, by its id from
     * <millrace/extension/...>, or NULL. The instance has its options, but may not be open. */
    const void *(*extension)(const void *self, const char *id);

    /* [record thread; converters] Decodes a key or a value. Values may point into the payload. */
    enum millrace_status (*convert)(void *self, const struct millrace_payload *payload,
                                    struct millrace_decoded *decoded, struct millrace_error *error);

    /* [record thread; transforms] Changes the record in place. The result must depend on the record
     * and the options alone, since a replay has to build the same batch. */
    enum millrace_status (*apply)(void *self, struct millrace_record *record,
                                  struct millrace_error *error);

    const struct millrace_source *source; /* sources */
    const struct millrace_sink *sink;     /* sinks */

    /* [transforms and sinks] What it makes of a record shows the order of the value's own fields.
     * Unless some plugin of a pipeline says so, those may come in any order. The fields of a nested
     * struct are always in the order written. */
    bool shows_field_order;
};

/* The one symbol that a plugin exports. */
MILLRACE_API const struct millrace_plugin millrace_plugin_descriptor;

#define MILLRACE_PLUGIN(its_kind, ...)                          \
    MILLRACE_SPARSE_BEGIN                                       \
    const struct millrace_plugin millrace_plugin_descriptor = { \
        .abi_version = MILLRACE_ABI_VERSION,                    \
        .size = sizeof(struct millrace_plugin),                 \
        .abi_revision = MILLRACE_ABI_REVISION,                  \
        .option_size = sizeof(struct millrace_option),          \
        .kind = (its_kind),                                     \
        __VA_ARGS__};                                           \
    MILLRACE_SPARSE_END                                         \
    struct millrace_plugin /* takes the caller's semicolon */

#define MILLRACE_SOURCE(...) MILLRACE_PLUGIN(MILLRACE_KIND_SOURCE, __VA_ARGS__)
#define MILLRACE_CONVERTER(...) MILLRACE_PLUGIN(MILLRACE_KIND_CONVERTER, __VA_ARGS__)
#define MILLRACE_TRANSFORM(...) MILLRACE_PLUGIN(MILLRACE_KIND_TRANSFORM, __VA_ARGS__)
#define MILLRACE_SINK(...) MILLRACE_PLUGIN(MILLRACE_KIND_SINK, __VA_ARGS__)

#endif
