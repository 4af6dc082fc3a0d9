/* Reading a worker's file.
 * SPDX-License-Identifier: Apache-2.0 */
#include "connect/worker.h"

#include "connect/keys.h"
#include "connect/providers.h"

#include <stdlib.h>

bool
worker_read(struct loading *loading, const char *path, bool lenient, struct connect_worker *worker)
{
    const size_t problems_before = loading->problems;
    struct millrace_error error;
    struct flatfile file;

    if (path == NULL)
        return true;
    worker->path = millrace_arena_copy(loading->arena, millrace_text_of(path));
    if (worker->path == NULL)
        return complain_of_memory(loading, (struct place){.path = path});
    if (flatfile_read(path, loading->arena, &file, &error) != MILLRACE_OK)
        return complain(loading, (struct place){.path = path, .line = file.fault_line}, "%s",
                        error.message);
    if (flatfile_find(&file, "connector.class") != NULL)
        return complain(
            loading, (struct place){.path = path},
            "this is a connector's file; give the worker's to --worker, and this after it");
    if (!settings_make(loading, worker->path, &file, &worker->settings))
        return false;
    for (size_t i = 0; i < worker->settings.count; i++) {
        struct setting *const setting = &worker->settings.items[i];
        const struct connect_key *const key = key_find(worker_keys, setting->key);

        setting->of_worker = true;
        if (key == NULL || key->treatment != CONNECT_WORKS)
            key_account_for(loading, worker_keys, setting, setting->key);
    }
    providers_resolve(loading, worker, worker->settings, lenient);
    return loading->problems == problems_before;
}

struct connect_worker *
connect_worker_load(const char *path, struct complaints complaints)
{
    struct connect_worker *const worker = calloc(1, sizeof *worker);
    struct loading loading = {.complaints = complaints};

    if (worker == NULL) {
        complain_of_memory(&loading, (struct place){.path = path != NULL ? path : "millrace"});
        return NULL;
    }
    loading.arena = &worker->arena;
    if (worker_read(&loading, path, false, worker))
        return worker;
    connect_worker_free(worker);
    return NULL;
}

void
connect_worker_free(struct connect_worker *worker)
{
    if (worker != NULL)
        millrace_arena_release(&worker->arena);
    free(worker);
}
