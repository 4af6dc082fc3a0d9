/* Fuzzes the reading of JSON Schemas, and the conforming of values to them.
 * SPDX-License-Identifier: Apache-2.0 */
#include "json-schema/read.h"
#include "typed/conform.h"

#include <millrace/json.h>

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct millrace_text
take_line(struct millrace_text *rest)
{
    const char *const stop = memchr(rest->data, '\n', rest->length);
    const struct millrace_text line = {rest->data, stop == NULL ? rest->length
                                                                : (size_t)(stop + 1 - rest->data)};

    *rest = (struct millrace_text){line.data + line.length, rest->length - line.length};
    return line;
}

static void
check_values(struct millrace_workspace *workspace, struct rule *rule, struct millrace_text rest)
{
    struct millrace_json_decoder *const decoder =
        millrace_json_decoder_new(workspace, (struct millrace_json_limits){0});
    struct conformer conformer = {.workspace = workspace};
    struct millrace_buffer written = {0};

    while (rest.length > 0) {
        const struct millrace_text line = take_line(&rest);
        struct millrace_value value;
        struct millrace_error error;

        /* Nothing that a rule needs may have been left in the scratch arena. */
        millrace_arena_release(&workspace->scratch);
        conformer_begin(&conformer, line.length, &error);

        enum millrace_status status = millrace_json_decode(decoder, line, &value, &error);
        if (status == MILLRACE_OK)
            status = conform_record(&conformer, rule, &value);
        if (status == MILLRACE_OK ? !millrace_json_write(&written, &value)
                                  : status != MILLRACE_BAD_RECORD)
            abort();
    }
    millrace_buffer_release(&written);
    millrace_json_decoder_free(decoder);
}

/* The input's lines are a schema called "a/b", one that may refer to it, and then values. */
int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct millrace_workspace *const workspace = millrace_workspace_new(SIZE_MAX);
    struct millrace_text rest = {(const char *)data, size};
    struct registry_document documents[] = {{.name = "a/b"}, {.name = ""}};
    const struct registry_schema schema = {documents, MILLRACE_COUNT(documents)};
    struct rule *rule = NULL;
    struct millrace_error error;

    for (size_t i = 0; i < schema.count; i++)
        documents[i].text = take_line(&rest);
    if (json_schema_read(workspace, &schema, &rule, &error) == MILLRACE_OK)
        check_values(workspace, rule, rest);
    millrace_workspace_free(workspace);
    return 0;
}
