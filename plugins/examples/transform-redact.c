/* The transform "redact" overwrites one text field of each record.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/transform.h>

/* One for each worker. The core zeroes it, and sets the members that are options. */
struct instance {
    struct millrace_selector selector; /* finds the field, searching once for each shape */
    const char *text;
};

static const struct millrace_option options[] = {
    MILLRACE_OPTION_STRING(struct instance, selector.name, .key = "field", .required = true,
                           .help = "The field to overwrite."),
    MILLRACE_OPTION_STRING(struct instance, text, .fallback = "***",
                           .help = "What to write in its place."),
    MILLRACE_OPTION_END,
};

/* A replay must build the same batch, so the result may depend on nothing but the record and the
 * options: no clock, no counter, no random number. */
static enum millrace_status
apply(void *self, struct millrace_record *record, struct millrace_error *error)
{
    struct instance *const instance = self;
    struct millrace_value *const value =
        millrace_select(&instance->selector, record->workspace, &record->value);

    if (value == NULL)
        return MILLRACE_OK;
    *value = millrace_value_plain(*value); /* a schema may have wrapped it in a union */
    if (value->type == MILLRACE_TYPE_NULL)
        return MILLRACE_OK;
    if (value->type != MILLRACE_TYPE_STRING)
        return millrace_fail(error, MILLRACE_BAD_RECORD, "%s is not text; name another field",
                             instance->selector.name);
    *value = millrace_value_borrow(MILLRACE_TYPE_STRING, millrace_text_of(instance->text));
    return MILLRACE_OK;
}

MILLRACE_TRANSFORM(.name = "redact", .summary = "Overwrite a text field",
                   .instance_size = sizeof(struct instance), .options = options, .apply = apply);
