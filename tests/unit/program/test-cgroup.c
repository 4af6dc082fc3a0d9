/* The default ceiling follows the control groups, as the kernel lays them out in each version.
 * SPDX-License-Identifier: Apache-2.0 */
#include "config/ceiling.h"
#include "config/cgroup.h"
#include "tests/unit/sdk/support.h"

#include <millrace/option.h>

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MIB (INT64_C(1) << 20)
#define V2_MOUNT "30 25 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
#define V1_MOUNTS(subtree)                             \
    "31 25 0:27 / /cg/cpu rw - cgroup cgroup rw,cpu\n" \
    "32 25 0:28 " subtree " /cg/memory rw - cgroup cgroup rw,memory\n"

struct layout {
    const char *groups;
    const char *mounts;
    struct millrace_pair files[3];
    int64_t limit;
};

static const struct layout layouts[] = {
    {"0::/\n", V2_MOUNT, {{"cg/memory.max", "1000\n"}}, 1000},
    {"0::/a/b\n", V2_MOUNT, {{"cg/a/b/memory.max", "max\n"}, {"cg/a/memory.max", "2000\n"}}, 2000},
    {"0::/a\n", V2_MOUNT, {{"cg/a/memory.max", "9000\n"}, {"cg/a/memory.high", "3000\n"}}, 3000},
    {"0::/a\n",
     V2_MOUNT,
     {{"cg/a/memory.max", "max\n"}, {"cg/b/memory.max", "1\n"}},
     CGROUP_NO_LIMIT},
    {"5:cpu:/b\n4:memory:/a\n0::/\n",
     V1_MOUNTS("/") V2_MOUNT,
     {{"cg/memory/a/memory.limit_in_bytes", "4000\n"},
      {"cg/memory/b/memory.limit_in_bytes", "1\n"}},
     4000},
    {"4:memory:/docker/c\n",
     V1_MOUNTS("/docker/c"),
     {{"cg/memory/memory.limit_in_bytes", "5000\n"}},
     5000},
    {"4:memory:/\n",
     V1_MOUNTS("/"),
     {{"cg/memory/memory.limit_in_bytes", "9223372036854771712\n"}},
     CGROUP_NO_LIMIT},
    {"nonsense\n", "nonsense - cgroup2\n", {{NULL, NULL}}, CGROUP_NO_LIMIT},
};

static void
put_file(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];

    (void)snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0700);
        *slash = '/';
    }

    FILE *const file = fopen(path, "we");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static int
remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void
finds_the_lowest_limit_above_the_process(void **state)
{
    (void)state;
    for (size_t i = 0; i < MILLRACE_COUNT(layouts); i++) {
        char root[] = "cgroups-XXXXXX";

        assert_non_null(mkdtemp(root));
        put_file(root, "proc/self/cgroup", layouts[i].groups);
        put_file(root, "proc/self/mountinfo", layouts[i].mounts);
        for (const struct millrace_pair *file = layouts[i].files; file->key != NULL; file++)
            put_file(root, file->key, file->value);

        const int64_t limit = cgroup_memory_limit(root);
        assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
        assert_int_equal(limit, layouts[i].limit);
    }
}

static void
the_default_stays_below_the_limit(void **state)
{
    (void)state;
    assert_int_equal(ceiling_default(CGROUP_NO_LIMIT, 1), 512 * MIB);
    assert_int_equal(ceiling_default(1024 * MIB, 1), 512 * MIB);
    assert_int_equal(ceiling_default(512 * MIB, 1), 409 * MIB);
    assert_int_equal(ceiling_default(128 * MIB, 1), 102 * MIB);
    assert_int_equal(ceiling_default(CGROUP_NO_LIMIT, 64), 916 * MIB);
    assert_int_equal(ceiling_default(1024 * MIB, 64), 819 * MIB);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_lowest_limit_above_the_process),
        cmocka_unit_test(the_default_stays_below_the_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
