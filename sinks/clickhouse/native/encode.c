/* The paths that all encoders take for values that they do not store.
 * SPDX-License-Identifier: Apache-2.0 */
#include "encode.h"

#include <stdio.h>
#include <stdlib.h>

#define LONGEST_TYPE_SHOWN 200

static int
shown_length(const struct type *type)
{
    return type->name.length < LONGEST_TYPE_SHOWN ? (int)type->name.length : LONGEST_TYPE_SHOWN;
}

/* Bytes are shown like text, so "12" would otherwise seem to be refused for no reason. */
static const char *
note_on_bytes(const struct type *type, const struct millrace_value *value)
{
    if (value->type != MILLRACE_TYPE_BYTES || type->kind == KIND_FIXED_STRING ||
        type->kind == KIND_ENUM || type->kind == KIND_JSON)
        return "";
    return "; these are raw bytes, which are not read as text";
}

enum outcome
refuse(struct column *column, const struct millrace_value *value, struct encoding *encoding,
       const char *reason, ...)
{
    char explanation[sizeof encoding->error->message / 2];
    va_list arguments;

    if (value->type == MILLRACE_TYPE_UNION)
        return column->encode(column, branch_of(value), encoding);
    if (is_null_or_empty(value))
        return MISSING;

    va_start(arguments, reason);
    (void)vsnprintf(explanation, sizeof explanation, reason, arguments);
    va_end(arguments);
    (void)millrace_fail(encoding->error, MILLRACE_BAD_RECORD, "%s does not fit %.*s: %s%s",
                        millrace_value_excerpt(value).text, shown_length(column->type),
                        column->type->name.data, explanation, note_on_bytes(column->type, value));
    return REFUSED;
}

enum outcome
refuse_missing(const struct type *type, struct encoding *encoding)
{
    if (type != NULL && !type_has_blank(type))
        (void)millrace_fail(encoding->error, MILLRACE_BAD_RECORD,
                            "absent, null or empty, and %.*s has no zero; send a label, or make "
                            "the column Nullable or give it a DEFAULT",
                            shown_length(type), type->name.data);
    else
        (void)millrace_fail(encoding->error, MILLRACE_BAD_RECORD,
                            "absent, null or empty, and missing = \"%s\" allows no zero in its "
                            "place; send a value, or make the column Nullable or give it a "
                            "DEFAULT",
                            encoding->writer->layout->reject_missing ? "reject" : "reject-typed");
    return REFUSED;
}

enum outcome
fill_missing(struct column *column, struct encoding *encoding)
{
    const struct native_layout *const layout = encoding->writer->layout;

    if (!type_holds_null(column->type)) {
        if (layout->reject_missing || !type_has_blank(column->type))
            return refuse_missing(column->type, encoding);
        tally_add(&encoding->zeros[column->owner - layout->columns], encoding);
    }
    return stored_if(column_append_blanks(column, 1), encoding);
}

enum outcome
probe(struct column *column, const struct millrace_value *value, struct encoding *encoding)
{
    if (column->probe == NULL) {
        struct column *const twin = calloc(1, sizeof *twin);

        if (twin == NULL)
            return out_of_memory(encoding);
        if (!column_init(twin, column->type, column->owner)) {
            column_release(twin);
            free(twin);
            return out_of_memory(encoding);
        }
        column->probe = twin;
    }

    const bool was_probing = encoding->probing;
    const size_t bytes = encoding->bytes;
    column_truncate(column->probe, 0);
    encoding->probing = true;
    const enum outcome outcome = column->encode(column->probe, value, encoding);
    encoding->probing = was_probing;
    encoding->bytes = bytes;
    return outcome;
}

enum outcome
out_of_memory(struct encoding *encoding)
{
    (void)millrace_fail_memory(encoding->error);
    return NO_MEMORY;
}
