/* Hashing the tree of settings, so that a new option is covered without a word here.
 * SPDX-License-Identifier: Apache-2.0 */
#include "fleet/fingerprint.h"

#include "config/substitute.h"
#include "config/tree.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_SIZE 16384
#define MOST_BLOCKS 1024

static uint64_t
mix(uint64_t hash, uint64_t more)
{
    return millrace_text_hash((struct millrace_text){(const char *)&more, sizeof more}, hash);
}

static bool
names_a_file(const char *key)
{
    static const char suffix[] = "_file";
    const size_t length = strlen(key);

    return length >= strlen(suffix) && key_equal(key + length - strlen(suffix), suffix);
}

/* The path in an item such as "ssl.ca.location=PATH", which is how librdkafka is told of files. */
static const char *
path_in_pair(const char *text)
{
    static const char ending[] = ".location";
    const char *const sign = strchr(text, '=');
    const char *const found = strstr(text, ending);

    return found != NULL && sign == found + strlen(ending) ? sign + 1 : NULL;
}

/* By content, since tools that deploy files rewrite those that have not changed. */
static uint64_t
hash_file(const char *path, uint64_t hash)
{
    struct stat facts;
    char block[BLOCK_SIZE];

    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return hash;

    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return hash;
    for (int i = 0; i < MOST_BLOCKS; i++) {
        const ssize_t count = read(descriptor, block, sizeof block);

        if (count <= 0)
            break;
        hash = millrace_text_hash((struct millrace_text){block, (size_t)count}, hash);
    }
    (void)close(descriptor);
    return hash;
}

static uint64_t
hash_text(const struct node *node, struct millrace_arena *arena)
{
    const struct secret *secrets = NULL;
    const char *text = NULL;
    struct millrace_error error;

    if (substitute(node->text, arena, &secrets, &text, &error) != MILLRACE_OK)
        text = node->text;

    const uint64_t hash = millrace_text_hash(millrace_text_of(text), 0);
    const char *const path = names_a_file(node->key) ? text : path_in_pair(text);
    return path != NULL ? hash_file(path, hash) : hash;
}

static uint64_t
hash_node(const struct node *node, struct millrace_arena *arena)
{
    uint64_t hash = 0;

    if (node->kind == NODE_TEXT)
        return mix(hash, hash_text(node, arena)); /* as a list of one */
    for (size_t i = 0; i < node->count; i++) {
        const struct node *const child = &node->children[i];

        if (node->kind == NODE_GROUP)
            hash += millrace_text_hash(millrace_text_of(child->key), hash_node(child, arena));
        else
            hash = mix(hash, child->kind == NODE_TEXT ? hash_text(child, arena)
                                                      : hash_node(child, arena));
    }
    return hash;
}

uint64_t
fingerprint_take(const struct pipeline_config *pipeline)
{
    struct millrace_arena arena = {0};
    const uint64_t hash = hash_node(pipeline->written, &arena);

    millrace_arena_release(&arena);
    return hash;
}
