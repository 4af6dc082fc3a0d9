/* Fuzzes the cutting of passed-through text into rows. The first byte chooses the format, and the
 * rest is messages, parted by 0xFF. The rows that are kept must be the same rows when they are read
 * again in one piece, as the server will read them: no message may run on into the next.
 * SPDX-License-Identifier: Apache-2.0 */
#include "sinks/clickhouse/text/block.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
require(bool condition)
{
    if (!condition)
        abort();
}

static struct native_layout *
new_layout(void)
{
    static const char *const columns[][2] = {
        {"a", "String"}, {"b", "Nullable(Date)"}, {"c", "Array(String)"}, {"n.x", "Array(Int8)"}};
    static const struct native_options options;
    struct native_column_description descriptions[MILLRACE_COUNT(columns)];
    struct native_layout *layout = NULL;
    struct millrace_error error;

    for (size_t i = 0; i < MILLRACE_COUNT(columns); i++)
        descriptions[i] = (struct native_column_description){
            .name = millrace_text_of(columns[i][0]), .type = millrace_text_of(columns[i][1])};
    require(native_layout_new(descriptions, MILLRACE_COUNT(columns), "UTC", &options, &layout,
                              &error) == MILLRACE_OK);
    return layout;
}

/* From a copy of exactly its size, so that reading past its end is seen. */
static bool
append(struct text_block *block, struct millrace_text message)
{
    char *const copy = malloc(message.length > 0 ? message.length : 1);
    const size_t bytes_before = text_block_bytes(block);
    struct millrace_error error;

    require(copy != NULL);
    memcpy(copy, message.data, message.length);

    const struct millrace_value value =
        millrace_value_borrow(MILLRACE_TYPE_BYTES, (struct millrace_text){copy, message.length});
    text_block_save(block);
    const enum millrace_status status = text_block_append(block, &value, &error);
    require(status == MILLRACE_OK ||
            (status == MILLRACE_BAD_RECORD && text_block_bytes(block) == bytes_before));
    millrace_workspace_recycle(block->workspace);
    free(copy);
    return status == MILLRACE_OK;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const enum insert_format formats[] = {FORMAT_JSON, FORMAT_CSV, FORMAT_TSV};

    if (size == 0)
        return 0;

    const struct options options = {.insert_format =
                                        (int)formats[data[0] % MILLRACE_COUNT(formats)]};
    struct millrace_workspace *const workspace = millrace_workspace_new(8 << 10);
    struct native_layout *const layout = new_layout();
    struct text_block *const apart = text_block_new(&options, layout, true, workspace);
    struct text_block *const together = text_block_new(&options, layout, true, workspace);

    require(workspace != NULL && apart != NULL && together != NULL);
    for (size_t at = 1; at < size;) {
        const uint8_t *const parting = memchr(data + at, 0xFF, size - at);
        const size_t length = parting == NULL ? size - at : (size_t)(parting - data) - at;

        (void)append(apart, (struct millrace_text){(const char *)data + at, length});
        at += length + 1;
    }
    if (text_block_rows(apart) > 0)
        require(append(together, millrace_buffer_text(&apart->body)) &&
                text_block_rows(together) == text_block_rows(apart));

    text_block_free(together);
    text_block_free(apart);
    native_layout_release(layout);
    millrace_workspace_free(workspace);
    return 0;
}
