/* A sink that stores records in SQLite, exactly once.
 *
 *     cc -shared -fPIC -o sink-sqlite.so sink-sqlite.c \
 *         $(pkg-config --cflags --libs millrace sqlite3)
 *
 * All it does for that is store a batch's token in the transaction that stores its rows, and say
 * so. Marks, replays and fencing are the core's.
 * SPDX-License-Identifier: Apache-2.0 */
#include <millrace/extension/deduplication.h>
#include <millrace/plugin.h>

#include <sqlite3.h>

#define LOCK_PATIENCE_MS 500

static const char begin_sql[] = "BEGIN IMMEDIATE;"
                                "CREATE TABLE IF NOT EXISTS tokens (token TEXT PRIMARY KEY);"
                                "CREATE TABLE IF NOT EXISTS records (value TEXT);";

struct instance {
    const char *path;
};

static const struct millrace_option options[] = {
    MILLRACE_OPTION_STRING(struct instance, path, .required = true, .help = "The database file."),
    MILLRACE_OPTION_END,
};

/* Runs a statement once for each line. */
static int
insert_each(sqlite3 *database, const char *sql, struct millrace_text lines)
{
    sqlite3_stmt *statement = NULL;
    int result = sqlite3_prepare_v2(database, sql, -1, &statement, NULL);

    for (size_t at = 0; result == SQLITE_OK && at < lines.length;) {
        const char *const line = lines.data + at;
        const char *const end = memchr(line, '\n', lines.length - at);
        const size_t length = end != NULL ? (size_t)(end - line) : lines.length - at;

        result = sqlite3_bind_text64(statement, 1, line, length, SQLITE_STATIC, SQLITE_UTF8);
        if (result == SQLITE_OK) {
            (void)sqlite3_step(statement);
            result = sqlite3_reset(statement); /* which repeats the step's failure */
        }
        at += length + 1;
    }
    (void)sqlite3_finalize(statement);
    return result;
}

static int
store(sqlite3 *database, const struct millrace_shipment *shipment)
{
    int result = sqlite3_exec(database, begin_sql, NULL, NULL, NULL);

    if (result == SQLITE_OK)
        result = insert_each(database, "INSERT INTO tokens VALUES (?)",
                             millrace_text_of(shipment->token));
    if (result == SQLITE_CONSTRAINT)
        return SQLITE_OK; /* an earlier attempt has stored it */
    if (result == SQLITE_OK)
        result = insert_each(database, "INSERT INTO records VALUES (?)",
                             millrace_buffer_text(shipment->batch));
    if (result == SQLITE_OK && !shipment->may_finish(shipment))
        return SQLITE_ABORT;
    return result == SQLITE_OK ? sqlite3_exec(database, "COMMIT", NULL, NULL, NULL) : result;
}

static enum millrace_status
send_batch(const char *path, struct millrace_shipment *shipment)
{
    sqlite3 *database = NULL;
    int result = sqlite3_open(path, &database);

    if (result == SQLITE_OK)
        result = sqlite3_busy_timeout(database, LOCK_PATIENCE_MS);
    if (result == SQLITE_OK)
        result = store(database, shipment);
    (void)sqlite3_close(database); /* rolls back whatever is not committed */
    if (result == SQLITE_OK)
        return MILLRACE_OK;

    const bool passing = result == SQLITE_BUSY || result == SQLITE_ABORT;
    return millrace_fail(&shipment->error, passing ? MILLRACE_TRANSIENT : MILLRACE_BLOCKED,
                         "cannot write to %s: %s", path, sqlite3_errstr(result));
}

static void
send_batches(void *self, struct millrace_shipment *const *shipments, size_t count)
{
    const struct instance *const instance = self;

    for (size_t i = 0; i < count; i++)
        shipments[i]->status = send_batch(instance->path, shipments[i]);
}

static const void *
extension(const void *self, const char *id)
{
    static const struct millrace_deduplication everywhere = {.assess = NULL};

    (void)self;
    return strcmp(id, MILLRACE_EXTENSION_DEDUPLICATION) == 0 ? &everywhere : NULL;
}

static const struct millrace_sink callbacks = {
    .size = sizeof callbacks,
    .new_batch = millrace_buffer_batch_new,
    .free_batch = millrace_buffer_batch_free,
    .append = millrace_buffer_batch_append_json,
    .send = send_batches,
};

MILLRACE_SINK(.name = "sqlite", .summary = "Store records in SQLite, exactly once",
              .instance_size = sizeof(struct instance), .options = options, .extension = extension,
              .sink = &callbacks, .shows_field_order = true);
