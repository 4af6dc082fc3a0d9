/* The sink's extensions for `check --online`, `preview` and `ddl`.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CLICKHOUSE_INSPECT_H
#define CLICKHOUSE_INSPECT_H

#include "../sink.h"

#include <millrace/extension/checkup.h>
#include <millrace/extension/design.h>
#include <millrace/extension/preview.h>

extern const struct millrace_checkup sink_checkup;
extern const struct millrace_preview sink_preview;
extern const struct millrace_design sink_design;

/* Moves a draft's text into `arena`. NULL if memory has run out. */
static inline const char *
draft_keep(struct draft *draft, struct millrace_arena *arena)
{
    const char *const kept =
        draft->failed ? NULL : millrace_arena_copy(arena, millrace_text_of(draft_string(draft)));

    draft_release(draft);
    *draft = (struct draft){0};
    return kept;
}

#endif
