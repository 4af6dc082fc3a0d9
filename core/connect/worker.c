/* Reading a worker's file, and translating what it says of the process.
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

/* The first of the listeners that is not HTTPS. */
static void
translate_listeners(struct draft *draft, const struct setting *listeners, struct node *process)
{
    struct millrace_text rest = setting_text(listeners);
    const struct millrace_text scheme = millrace_text_of("http://");

    for (struct millrace_text item; next_item(&rest, ',', &item);) {
        if (node_find(process, "listen") != NULL || item.length <= scheme.length ||
            !millrace_text_equal_fold((struct millrace_text){item.data, scheme.length}, scheme)) {
            remark(MILLRACE_WARNING, listeners,
                   "has an address that is not served: only the first with http:// is");
            continue;
        }
        item = (struct millrace_text){item.data + scheme.length,
                                      item.length - scheme.length -
                                          (item.data[item.length - 1] == '/')};
        draft_set(draft, process, "listen", draft_part(draft, listeners, item));
    }
    if (node_find(process, "listen") == NULL)
        complain(draft->loading, listeners->place,
                 "listeners has no http:// address, and there is no TLS here; write "
                 "http://127.0.0.1:8083, and put a proxy with TLS in front of it");
}

struct node
translate_worker(struct draft *draft, const struct connect_worker *worker, bool alone)
{
    const struct settings settings = worker->settings;
    const struct setting *const listeners = settings_find(settings, "", "listeners");
    const struct setting *const host = settings_find(settings, "", "rest.host.name");
    const struct setting *const port = settings_find(settings, "", "rest.port");
    struct node process = draft_group(draft);

    if (setting_text(listeners).length > 0)
        translate_listeners(draft, listeners, &process);
    else if (listeners == NULL && (alone || host != NULL || port != NULL))
        draft_set(
            draft, &process, "listen",
            draft_join(
                draft,
                host != NULL ? draft_value(draft, host) : draft_word(draft, NULL, "127.0.0.1"), ":",
                port != NULL ? draft_value(draft, port) : draft_word(draft, NULL, "8083")));
    for (size_t i = 0; i < settings.count; i++) {
        const char *const key = after_prefix(settings.items[i].key, "millrace.");

        if (key != NULL && strcmp(key, "allowed.paths") != 0)
            draft_set_native(draft, &process, key, &settings.items[i]);
    }
    return process;
}
