/* Fuzzes the JSON decoder, writer and respelling, with jansson as the judge.
 * SPDX-License-Identifier: Apache-2.0 */
#include "tests/unit/sdk/json-oracle.h"

#include <millrace/utf8.h>

#include <stdlib.h>

#define LASTING_LIMIT ((size_t)8 << 10)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t
count_lines(struct millrace_text text)
{
    size_t count = 0;

    for (size_t i = 0; i < text.length; i++)
        count += text.data[i] == '\n' ? 1 : 0;
    return count;
}

/* Respelling keeps the lines of any text, and the validity of one that has it. */
static void
check_respelling(struct millrace_json_decoder *decoder, struct millrace_text text)
{
    struct millrace_buffer strict = {0};
    struct millrace_value value;
    struct millrace_error error;

    if (!millrace_json_tighten(&strict, text) ||
        count_lines(millrace_buffer_text(&strict)) != count_lines(text))
        abort();
    if (millrace_json_decode(decoder, text, &value, &error) == MILLRACE_OK &&
        millrace_json_decode(decoder, millrace_buffer_text(&strict), &value, &error) != MILLRACE_OK)
        abort();
    millrace_buffer_release(&strict);
}

static void
check(struct millrace_json_decoder *decoder, struct millrace_text text)
{
    struct millrace_value records;
    struct millrace_error error;

    if (compare_with_jansson(decoder, text) == DISAGREE)
        abort();
    check_respelling(decoder, text);

    const bool taken = millrace_json_decode_records(decoder, text, &records, &error) == MILLRACE_OK;
    if (!millrace_utf8_valid(
            millrace_text_of(taken ? millrace_value_excerpt(&records).text : error.message)))
        abort();
}

/* The input is several texts, parted by 0xFF, so that each meets what the last ones taught. */
int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct millrace_workspace *const workspace = millrace_workspace_new(LASTING_LIMIT);
    struct millrace_json_decoder *const decoder =
        millrace_json_decoder_new(workspace, (struct millrace_json_limits){0});

    for (size_t at = 0; at < size;) {
        const uint8_t *const parting = memchr(data + at, 0xFF, size - at);
        const size_t length = parting == NULL ? size - at : (size_t)(parting - data) - at;

        check(decoder, (struct millrace_text){(const char *)data + at, length});
        millrace_workspace_recycle(workspace);
        at += length + 1;
    }
    millrace_json_decoder_free(decoder);
    millrace_workspace_free(workspace);
    return 0;
}
