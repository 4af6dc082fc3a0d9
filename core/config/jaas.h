/* One entry of a JAAS configuration, as Kafka's sasl.jaas.config holds it:
 *
 *     some.LoginModule required name="value" other=word;
 *
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFIG_JAAS_H
#define CORE_CONFIG_JAAS_H

#include <millrace/arena.h>
#include <millrace/error.h>

#define JAAS_MOST_OPTIONS 32

struct jaas_option {
    struct millrace_text name;
    struct millrace_text written; /* the value, without its quotes */
    const char *value;            /* with its escapes undone */
};

/* Its texts point into what was parsed. */
struct jaas {
    struct millrace_text module;
    struct jaas_option options[JAAS_MOST_OPTIONS];
    size_t count;
};

/* No error quotes the text. */
enum millrace_status jaas_parse(const char *text, struct millrace_arena *arena, struct jaas *jaas,
                                struct millrace_error *error);

/* The last option of that name, or NULL. */
const struct jaas_option *jaas_find(const struct jaas *jaas, const char *name);

#endif
