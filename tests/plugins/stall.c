/* A transform for the tests: holds its worker for as long as a file exists.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/plugin.h>

#include <poll.h>
#include <unistd.h>

#define LOOK_EVERY_MS 10

struct stall {
    const char *during;
};

static const struct millrace_option options[] = {
    MILLRACE_OPTION_STRING(struct stall, during, .required = true, .help = "The file."),
    MILLRACE_OPTION_END,
};

static enum millrace_status
stall_apply(void *self, struct millrace_record *record, struct millrace_error *error)
{
    const struct stall *const stall = self;

    (void)record;
    (void)error;
    while (access(stall->during, F_OK) == 0)
        (void)poll(NULL, 0, LOOK_EVERY_MS);
    return MILLRACE_OK;
}

MILLRACE_TRANSFORM(.name = "stall", .summary = "Wait while a file exists",
                   .instance_size = sizeof(struct stall), .options = options, .apply = stall_apply);
