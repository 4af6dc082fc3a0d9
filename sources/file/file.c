/* The file source: each line of a file or of standard input is a message, whose offset is its line
 * number; in an Avro container file, each datum is. Nothing outlasts the process, so every run
 * starts at the beginning.
 * SPDX-License-Identifier: Apache-2.0 */
#include "container.h"
#include "journal.h"
#include "lines.h"

#include <millrace/extension/embedded-schemas.h>
#include <millrace/extension/reread.h>
#include <millrace/plugin.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#define NO_LIMIT (SIZE_MAX / 2)

struct rereading {
    struct millrace_range range;
    struct lines lines;
    struct block block;
    int64_t position; /* in the journal */
};

struct file_source {
    const char *path;
    const char *topic;

    char default_topic[NAME_MAX + 1];
    struct millrace_origin partition;
    bool assigned;
    int input;
    int alarm;      /* an eventfd that wake() rings */
    int64_t unread; /* of a regular file, as it was when opened */
    struct lines lines;
    bool is_container;
    struct container container;
    struct block block;
    struct journal journal;
    struct rereading again; /* the background thread's */
};

static const struct millrace_option options[] = {
    MILLRACE_OPTION_STRING(struct file_source, path, .required = true,
                           .help = "The file to read, or \"-\" for standard input."),
    MILLRACE_OPTION_STRING(struct file_source, topic,
                           .help = "The name that the messages go by, and so the default table. "
                                   "Without it, the file's name less its extension, or \"stdin\"."),
    MILLRACE_OPTION_END,
};

static bool
reads_standard_input(const struct file_source *source)
{
    return strcmp(source->path, "-") == 0;
}

static const char *
input_name(const struct file_source *source)
{
    return reads_standard_input(source) ? "standard input" : source->path;
}

static enum millrace_status
file_check(const void *self, const struct millrace_host *host, struct millrace_error *error)
{
    const struct file_source *const source = self;

    if (host->workers > 1)
        return millrace_fail_option(error, "workers",
                                    "several workers would each read all of the file; write "
                                    "workers = 1");
    if (source->topic != NULL && source->topic[0] == '\0')
        return millrace_fail_option(error, "topic",
                                    "topic is empty; name it, or remove the setting");
    return MILLRACE_OK;
}

static const char *
topic_of(struct file_source *source)
{
    const char *const slash = strrchr(source->path, '/');

    if (source->topic != NULL)
        return source->topic;
    if (reads_standard_input(source))
        return "stdin";
    (void)snprintf(source->default_topic, sizeof source->default_topic, "%s",
                   slash != NULL ? slash + 1 : source->path);

    char *const dot = strrchr(source->default_topic, '.');
    if (dot != NULL && dot != source->default_topic)
        *dot = '\0';
    return source->default_topic;
}

static enum millrace_status
refuse_unreadable(const struct file_source *source, int cause, struct millrace_error *error)
{
    return millrace_fail(error, MILLRACE_FAILED,
                         "cannot read %s: %s; set path to a file that this user may read",
                         input_name(source), strerror(cause));
}

static enum millrace_status
file_open(void *self, const struct millrace_host *host, struct millrace_error *error)
{
    struct file_source *const source = self;
    const size_t limit = host->max_message_size > 0 ? host->max_message_size : NO_LIMIT;
    struct stat status = {0};

    source->partition = (struct millrace_origin){topic_of(source), 0, MILLRACE_NO_OFFSET};
    source->lines = (struct lines){.limit = limit, .number = 1};
    source->again.lines.limit = limit;
    source->alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer. */
    source->input = reads_standard_input(source)
                        ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : open(source->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

    const bool opened =
        source->alarm >= 0 && source->input >= 0 && fstat(source->input, &status) == 0;
    const int cause = opened ? EISDIR : errno;
    /* The files of /proc claim to be empty, and differ each time. */
    const off_t origin =
        S_ISREG(status.st_mode) && status.st_size > 0 ? lseek(source->input, 0, SEEK_CUR) : -1;

    journal_open(&source->journal, origin >= 0 ? source->input : -1, origin);
    /* Stopping at today's end keeps a pipeline that appends to its own input finite. */
    source->unread = origin >= 0 && origin <= status.st_size ? status.st_size - origin : INT64_MAX;
    return opened && !S_ISDIR(status.st_mode) ? MILLRACE_OK
                                              : refuse_unreadable(source, cause, error);
}

static void
file_close(void *self)
{
    struct file_source *const source = self;

    journal_close(&source->journal);
    millrace_buffer_release(&source->lines.buffer);
    millrace_buffer_release(&source->again.lines.buffer);
    millrace_buffer_release(&source->block.unpacked);
    millrace_arena_release(&source->container.arena);
    if (source->input >= 0)
        (void)close(source->input);
    if (source->alarm >= 0)
        (void)close(source->alarm);
}

static void
file_wake(void *self)
{
    const struct file_source *const source = self;

    (void)eventfd_write(source->alarm, 1);
}

/* Whether `input`, which may be -1, can be read before the time is up or the alarm rings. */
static bool
await(const struct file_source *source, int input, int timeout_ms)
{
    struct pollfd watched[] = {{input, POLLIN, 0}, {source->alarm, POLLIN, 0}};
    eventfd_t rings = 0;

    if (poll(watched, MILLRACE_COUNT(watched), timeout_ms) <= 0)
        return false;
    if (watched[1].revents != 0)
        (void)eventfd_read(source->alarm, &rings);
    return watched[0].revents != 0;
}

/* Cut into lines, these would be nothing but bad records, or be stored as nonsense. */
static enum millrace_status
check_beginning(const struct file_source *source, struct millrace_error *error)
{
    static const struct {
        const char *magic;
        const char *kind;
        const char *filter;
    } foreign[] = {
        {"\xff\xfe", "UTF-16", "iconv -f UTF-16 -t UTF-8"},
        {"\xfe\xff", "UTF-16", "iconv -f UTF-16 -t UTF-8"},
        {"\x1f\x8b", "compressed", "zcat"},
        {"\x28\xb5\x2f\xfd", "compressed", "zstdcat"},
    };
    const struct millrace_text start = millrace_buffer_text(&source->lines.buffer);

    for (size_t i = 0; i < MILLRACE_COUNT(foreign); i++) {
        if (millrace_text_starts_with(start, millrace_text_of(foreign[i].magic)))
            return millrace_fail(error, MILLRACE_FAILED,
                                 "%s is %s; pipe it through `%s`, and set path = \"-\"",
                                 input_name(source), foreign[i].kind, foreign[i].filter);
    }
    return MILLRACE_OK;
}

static enum millrace_status
read_chunk(struct file_source *source, struct millrace_error *error)
{
    struct lines *const lines = &source->lines;
    char *const room = lines_room(lines);

    if (room == NULL ||
        (!lines->skipping && !journal_mark(&source->journal, lines->number, lines->buffer.length)))
        return millrace_fail_memory(error);

    const ssize_t count =
        read(source->input, room,
             source->unread < (int64_t)LINES_CHUNK ? (size_t)source->unread : LINES_CHUNK);
    if (count < 0)
        return errno == EAGAIN || errno == EINTR ? MILLRACE_OK
                                                 : refuse_unreadable(source, errno, error);

    const struct millrace_text chunk = {room, (size_t)count};
    source->unread -= count;
    lines->buffer.length += chunk.length;
    lines->ended = count == 0;
    if (lines->number == 1 && !source->is_container) {
        source->is_container = container_begins(millrace_buffer_text(&lines->buffer));
        if (check_beginning(source, error) != MILLRACE_OK)
            return MILLRACE_FAILED;
    }
    /* The tail of an over-long line is never wanted, so it need not fill the disk. */
    if (lines->skipping && source->journal.input < 0 && memchr(room, '\n', chunk.length) == NULL)
        return MILLRACE_OK;
    return journal_append(&source->journal, chunk, error);
}

/* OK, FAILED, or PENDING if it takes more input or there is no other message. */
static enum millrace_status
cut(struct file_source *source, struct lines *input, struct block *block, struct line *line,
    struct millrace_error *error)
{
    if (!source->is_container)
        return lines_next(input, line) ? MILLRACE_OK : MILLRACE_PENDING;

    const enum millrace_status status =
        container_next(&source->container, block, input, line, error);
    if (status == MILLRACE_FAILED)
        return millrace_fail(error, status, "cannot read %s as an Avro container file: %s",
                             input_name(source), error->message);
    return status;
}

static bool
read_schema_header(const struct millrace_message *message, struct millrace_arena *arena,
                   struct millrace_headers *headers)
{
    (void)arena;
    *headers = (struct millrace_headers){message->handle, 1};
    return true;
}

static void
give(struct file_source *source, struct line line, struct millrace_event *event)
{
    event->kind = MILLRACE_EVENT_MESSAGE;
    event->slot = 0;
    event->message = (struct millrace_message){
        .origin = {source->partition.topic, 0, line.number},
        .timestamp_ms = MILLRACE_NO_TIMESTAMP,
        .value = line.text,
        .read_headers = source->is_container ? read_schema_header : NULL,
        .handle = &source->container.schema,
    };
}

static enum millrace_status
file_poll(void *self, int timeout_ms, bool accepting, struct millrace_event *event,
          struct millrace_error *error)
{
    struct file_source *const source = self;
    struct line line;

    event->kind = MILLRACE_EVENT_NONE;
    if (!source->assigned) {
        source->assigned = true;
        event->kind = MILLRACE_EVENT_ASSIGNED;
        event->partitions = &source->partition;
        event->partition_count = 1;
        return MILLRACE_OK;
    }
    if (!accepting) {
        await(source, -1, timeout_ms);
        return MILLRACE_OK;
    }

    enum millrace_status status = cut(source, &source->lines, &source->block, &line, error);
    if (status == MILLRACE_PENDING && !source->lines.ended &&
        await(source, source->input, timeout_ms)) {
        status = read_chunk(source, error);
        if (status == MILLRACE_OK)
            status = cut(source, &source->lines, &source->block, &line, error);
    }
    if (status == MILLRACE_OK)
        give(source, line, event);
    else if (status == MILLRACE_PENDING && source->lines.ended)
        event->kind = MILLRACE_EVENT_EXHAUSTED;
    return status == MILLRACE_PENDING ? MILLRACE_OK : status;
}

static enum millrace_status
file_commit(void *self, const struct millrace_position *positions, size_t count,
            struct millrace_error *error)
{
    struct file_source *const source = self;

    (void)error;
    if (count > 0)
        journal_forget(&source->journal, positions[0].at.offset);
    return MILLRACE_OK;
}

static enum millrace_status
reread_begin(void *self, const struct millrace_range *ranges, size_t count,
             struct millrace_error *error)
{
    struct file_source *const source = self;
    struct rereading *const again = &source->again;
    struct bookmark bookmark = {1, 0};

    again->range = count > 0 ? ranges[0] : (struct millrace_range){0};
    if (again->range.first > 1 && !journal_find(&source->journal, again->range.first, &bookmark))
        return millrace_fail(error, MILLRACE_FAILED,
                             "offset %" PRId64 " of %s was committed, and cannot be read again",
                             again->range.first, input_name(source));
    again->lines = (struct lines){.limit = again->lines.limit, .number = bookmark.line};
    /* A container's first bookmark lies before its header. */
    again->position =
        bookmark.position > 0 ? bookmark.position : (int64_t)source->container.header_size;
    return MILLRACE_OK;
}

/* The journal may end within a line, but then no range reaches that far. */
static enum millrace_status
reread_chunk(struct file_source *source, struct millrace_error *error)
{
    struct rereading *const again = &source->again;
    char *const room = lines_room(&again->lines);
    size_t size = LINES_CHUNK;

    if (room == NULL)
        return millrace_fail_memory(error);
    if (again->lines.ended)
        return millrace_fail(error, MILLRACE_FAILED,
                             "%s has become shorter while it was being read; run again once "
                             "nothing changes it",
                             input_name(source));

    const enum millrace_status status =
        journal_read(&source->journal, again->position, room, &size, error);
    if (status == MILLRACE_OK) {
        again->position += (int64_t)size;
        again->lines.buffer.length += size;
        again->lines.ended = size == 0;
    }
    return status;
}

static enum millrace_status
reread_next(void *self, int timeout_ms, struct millrace_event *event, struct millrace_error *error)
{
    struct file_source *const source = self;
    struct rereading *const again = &source->again;
    enum millrace_status status = MILLRACE_OK;

    (void)timeout_ms;
    event->kind = MILLRACE_EVENT_EXHAUSTED;
    while (status == MILLRACE_OK && again->lines.number < again->range.end) {
        struct line line;

        status = cut(source, &again->lines, &again->block, &line, error);
        if (status == MILLRACE_PENDING) {
            status =
                again->lines.number < again->range.end ? reread_chunk(source, error) : MILLRACE_OK;
        } else if (status == MILLRACE_OK && line.number >= again->range.first &&
                   line.number < again->range.end) {
            give(source, line, event);
            break;
        }
    }
    return status;
}

static void
reread_end(void *self)
{
    struct file_source *const source = self;

    millrace_buffer_release(&source->again.lines.buffer);
    millrace_buffer_release(&source->again.block.unpacked);
    source->again.block = (struct block){0};
}

static const void *
file_extension(const void *self, const char *id)
{
    static const struct millrace_reread reread = {reread_begin, reread_next, reread_end};

    if (strcmp(id, MILLRACE_EXTENSION_EMBEDDED_SCHEMAS) == 0)
        return self;
    return strcmp(id, MILLRACE_EXTENSION_REREAD) == 0 ? &reread : NULL;
}

static const struct millrace_source callbacks = {
    .size = sizeof callbacks,
    .poll = file_poll,
    .wake = file_wake,
    .commit = file_commit,
};

MILLRACE_SOURCE(.name = "file",
                .summary = "Read lines or an Avro container from a file or standard input",
                .instance_size = sizeof(struct file_source), .options = options,
                .check = file_check, .open = file_open, .close = file_close,
                .extension = file_extension, .source = &callbacks);
