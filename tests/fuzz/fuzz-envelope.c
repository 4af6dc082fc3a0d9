/* Fuzzes Connect's envelope. A reader that has seen other messages must agree with a new one, which
 * a byte-order mark sends the slow way.
 * SPDX-License-Identifier: Apache-2.0 */
#include "json/envelope.h"

#include <stdlib.h>

#define LASTING_LIMIT ((size_t)64 << 10)
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The records as JSON, or "refused". */
static void
describe(struct envelope_reader *reader, struct millrace_text text, struct millrace_buffer *outcome)
{
    const struct millrace_payload payload = {.bytes = text};
    struct millrace_decoded decoded;
    struct millrace_error error;
    const enum millrace_status status = envelope_read(reader, &payload, &decoded, &error);

    if (status != MILLRACE_OK &&
        (status != MILLRACE_BAD_RECORD || !millrace_buffer_append_string(outcome, "refused")))
        abort();
    for (size_t i = 0; status == MILLRACE_OK && i < decoded.count; i++) {
        if (!millrace_json_write(outcome, &decoded.values[i]))
            abort();
    }
}

static void
check(struct millrace_workspace *workspace, struct envelope_reader *seasoned,
      struct millrace_text text)
{
    struct envelope_reader *const fresh =
        envelope_reader_new(workspace, (struct millrace_json_limits){0});
    struct millrace_buffer marked = {0};
    struct millrace_buffer quick = {0};
    struct millrace_buffer slow = {0};

    if (text.length > 0 && text.data[0] != BYTE_ORDER_MARK[0] &&
        !millrace_buffer_append_string(&marked, BYTE_ORDER_MARK))
        abort();
    if (!millrace_buffer_append(&marked, text.data, text.length))
        abort();
    describe(seasoned, text, &quick);
    describe(fresh, millrace_buffer_text(&marked), &slow);
    if (!millrace_text_equal(millrace_buffer_text(&quick), millrace_buffer_text(&slow)))
        abort();
    millrace_buffer_release(&marked);
    millrace_buffer_release(&quick);
    millrace_buffer_release(&slow);
    envelope_reader_free(fresh);
}

/* The input is one message on each line. */
int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct millrace_workspace *const workspace = millrace_workspace_new(LASTING_LIMIT);
    struct envelope_reader *const reader =
        envelope_reader_new(workspace, (struct millrace_json_limits){0});
    const char *const end = (const char *)data + size;

    for (const char *line = (const char *)data; line != end;) {
        const char *const stop = memchr(line, '\n', (size_t)(end - line));
        const char *const next = stop == NULL ? end : stop + 1;

        check(workspace, reader, (struct millrace_text){line, (size_t)(next - line)});
        millrace_workspace_recycle(workspace);
        line = next;
    }
    envelope_reader_free(reader);
    millrace_workspace_free(workspace);
    return 0;
}
