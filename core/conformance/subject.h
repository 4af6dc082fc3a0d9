/* The plugin under test, and its instances.
 * SPDX-License-Identifier: Apache-2.0 */
#ifndef CORE_CONFORMANCE_SUBJECT_H
#define CORE_CONFORMANCE_SUBJECT_H

#include <millrace/plugin.h>

struct subject {
    const struct millrace_plugin *plugin;
    const void *declared;       /* its descriptor, where it lies in its file */
    const void *prototype;      /* an instance with the user's options set */
    struct millrace_list words; /* the values of those options, which may well name fields */
    const struct millrace_text *samples; /* the user's messages */
    size_t sample_count;
};

struct trial {
    const struct millrace_plugin *plugin;
    void *self;
    struct millrace_host host;
    struct millrace_error error;
    bool opened;
};

/* Loads the file and sets its options, each of which is "key=value". A key is repeated for each
 * item of a list. */
enum millrace_status subject_load(struct subject *subject, const char *path,
                                  struct millrace_list settings, struct millrace_arena *arena,
                                  struct millrace_error *error);

/* The rest is for checks. */

/* A copy of the prototype, whose options may still be changed. */
void trial_begin(struct trial *trial, const struct subject *subject);

/* Calls `check`. */
enum millrace_status trial_check(struct trial *trial);

/* Calls `open`. A `forgetful` workspace begins a new generation after every message. */
enum millrace_status trial_open(struct trial *trial, bool forgetful);

/* Calls `resolve`, after a PENDING. */
enum millrace_status trial_resolve(struct trial *trial);

/* Announces a call, and returns the emptied error to pass to it. */
struct millrace_error *trial_enter(struct trial *trial, const char *callback);

/* Calls `close`, if `open` was called. */
void trial_end(struct trial *trial);

#endif
