/* Linked into the SQLite example with --wrap=sqlite3_exec, this puts each COMMIT in the hands of
 * gate.py, which listens on the loopback port $CHAOS_GATE. The example itself is unchanged.
 * SPDX-License-Identifier: Apache-2.0 */
#include <netinet/in.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef int exec_function(sqlite3 *database, const char *sql,
                          int (*callback)(void *, int, char **, char **), void *context,
                          char **message);

exec_function real_exec __asm__("__real_sqlite3_exec");
exec_function gated_exec __asm__("__wrap_sqlite3_exec");

static int
connect_to_gate(void)
{
    const char *const port = getenv("CHAOS_GATE");
    const int gate = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (port == NULL || gate < 0)
        abort();

    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)strtoul(port, NULL, 10)),
                                        .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (connect(gate, (const struct sockaddr *)&address, sizeof address) != 0)
        abort();
    return gate;
}

/* One of SQLite's result codes. */
static int
verdict_of(int gate)
{
    unsigned char code = 0;

    return read(gate, &code, 1) == 1 ? code : SQLITE_IOERR;
}

/* The gate gives one verdict before the commit, and is told when it is time for another. */
int
gated_exec(sqlite3 *database, const char *sql, int (*callback)(void *, int, char **, char **),
           void *context, char **message)
{
    if (strcmp(sql, "COMMIT") != 0)
        return real_exec(database, sql, callback, context, message);

    const int gate = connect_to_gate();
    int result = verdict_of(gate);

    if (result == SQLITE_OK)
        result = real_exec(database, sql, callback, context, message);
    if (result == SQLITE_OK)
        result = send(gate, "", 1, MSG_NOSIGNAL) == 1 ? verdict_of(gate) : SQLITE_IOERR;
    (void)close(gate);
    return result;
}
