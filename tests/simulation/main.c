/* The simulator's command line. With no arguments it is a test: many seeds, and the controls.
 * SPDX-License-Identifier: Apache-2.0 */
#include "simulation.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define SEEDS_IN_TEST 5000

static const char usage[] =
    "usage: simulate [--seed N] [--seeds COUNT] [--keepermap] [--without X]\n"
    "  --seed N       trace the run of one seed, or say where --seeds begins\n"
    "  --seeds COUNT  run that many seeds, up to the first that fails\n"
    "  --keepermap    use that ledger\n"
    "  --without X    take away something that the protocol relies on: deduplication, fencing\n"
    "                 or lease, and for the keepermap ledger comparison or generations\n";

static bool
run_seeds(struct trial trial, uint64_t count, struct census *census)
{
    for (uint64_t i = 0; i < count; i++, trial.seed++) {
        const struct outcome outcome = simulate(trial, census);

        if (outcome.verdict != VERDICT_SOUND) {
            (void)printf("--seed %" PRIu64 " fails: %s\n", trial.seed, outcome.reason);
            return false;
        }
    }
    return true;
}

static void
expect_sound(bool keepermap, const enum sight *sights, size_t sight_count)
{
    struct census census = {0};

    assert_true(
        run_seeds((struct trial){.seed = 1, .keepermap = keepermap}, SEEDS_IN_TEST, &census));
    for (int fault = 0; fault < FAULT_KINDS; fault++) {
        if (fault_applies((enum fault)fault, keepermap) && census.faults[fault] < 100)
            fail_msg("too few faults of the kind \"%s\"", fault_name((enum fault)fault));
    }
    for (size_t i = 0; i < sight_count; i++)
        assert_in_range(census.sights[sights[i]], 100, INT64_MAX);
}

static void
every_record_is_stored_once_through_every_fault(void **state)
{
    static const enum sight sights[] = {
        SIGHT_STORED, SIGHT_DEDUPLICATED, SIGHT_REPLAY,  SIGHT_SHARED_REPLAY, SIGHT_SMALLER_REPLAY,
        SIGHT_FENCED, SIGHT_VETO,         SIGHT_BLOCKED, SIGHT_MARKS_DROPPED};

    (void)state;
    expect_sound(false, sights, sizeof sights / sizeof sights[0]);
}

static void
so_it_is_with_the_keepermap_ledger(void **state)
{
    static const enum sight sights[] = {
        SIGHT_STORED,       SIGHT_DEDUPLICATED, SIGHT_REPLAY,           SIGHT_FENCED,  SIGHT_VETO,
        SIGHT_SWAP_REFUSED, SIGHT_TAKEOVER,     SIGHT_REPLAYS_TOGETHER, SIGHT_MISMATCH};

    (void)state;
    expect_sound(true, sights, sizeof sights / sizeof sights[0]);
}

static void
a_seed_decides_its_run(void **state)
{
    struct census first = {0};
    struct census second = {0};

    (void)state;
    for (struct trial trial = {.seed = 1}; trial.seed <= 50; trial.seed++) {
        trial.keepermap = trial.seed % 2 == 0;
        assert_int_equal(simulate(trial, &first).last_random, simulate(trial, &second).last_random);
    }
    assert_memory_equal(&first, &second, sizeof first);
}

static void
expect_verdict(bool keepermap, enum sabotage sabotage, enum verdict verdict)
{
    struct census census = {0};

    for (uint64_t seed = 1; seed <= SEEDS_IN_TEST; seed++) {
        if (simulate((struct trial){seed, sabotage, keepermap, false}, &census).verdict == verdict)
            return;
    }
    fail_msg("no seed shows the harm");
}

static void
without_deduplication_records_repeat(void **state)
{
    (void)state;
    expect_verdict(false, SABOTAGE_NO_DEDUPLICATION, VERDICT_REPEATED);
}

static void
without_fencing_records_repeat_or_are_lost(void **state)
{
    (void)state;
    expect_verdict(false, SABOTAGE_NO_FENCING, VERDICT_REPEATED);
    expect_verdict(false, SABOTAGE_NO_FENCING, VERDICT_LOST);
}

static void
without_the_lease_records_repeat(void **state)
{
    (void)state;
    expect_verdict(false, SABOTAGE_NO_LEASE, VERDICT_REPEATED);
}

static void
the_keepermap_ledger_needs_each_of_its_rules(void **state)
{
    (void)state;
    expect_verdict(true, SABOTAGE_NO_DEDUPLICATION, VERDICT_REPEATED);
    expect_verdict(true, SABOTAGE_NO_LEASE, VERDICT_REPEATED);
    expect_verdict(true, SABOTAGE_NO_COMPARISON, VERDICT_REPEATED);
    expect_verdict(true, SABOTAGE_NO_GENERATIONS, VERDICT_LOST);
}

static int
run_as_test(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_record_is_stored_once_through_every_fault),
        cmocka_unit_test(so_it_is_with_the_keepermap_ledger),
        cmocka_unit_test(a_seed_decides_its_run),
        cmocka_unit_test(without_deduplication_records_repeat),
        cmocka_unit_test(without_fencing_records_repeat_or_are_lost),
        cmocka_unit_test(without_the_lease_records_repeat),
        cmocka_unit_test(the_keepermap_ledger_needs_each_of_its_rules),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

static bool
parse_number(const char *text, uint64_t *number)
{
    char *end = NULL;

    errno = 0;
    *number = strtoull(text, &end, 10);
    return text[0] >= '0' && text[0] <= '9' && *end == '\0' && errno == 0;
}

static bool
parse_sabotage(const char *text, enum sabotage *sabotage)
{
    static const char *const names[SABOTAGE_KINDS] = {
        [SABOTAGE_NO_DEDUPLICATION] = "deduplication",
        [SABOTAGE_NO_FENCING] = "fencing",
        [SABOTAGE_NO_LEASE] = "lease",
        [SABOTAGE_NO_COMPARISON] = "comparison",
        [SABOTAGE_NO_GENERATIONS] = "generations",
    };

    for (int i = SABOTAGE_NONE + 1; i < SABOTAGE_KINDS; i++) {
        if (strcmp(text, names[i]) == 0) {
            *sabotage = (enum sabotage)i;
            return true;
        }
    }
    return false;
}

static bool
parse_arguments(int argc, char **argv, struct trial *trial, uint64_t *count)
{
    static const struct option options[] = {
        {"seed", required_argument, NULL, 's'},
        {"seeds", required_argument, NULL, 'n'},
        {"keepermap", no_argument, NULL, 'k'},
        {"without", required_argument, NULL, 'w'},
        {0},
    };
    bool valid = true;

    while (valid) {
        switch (getopt_long(argc, argv, "", options, NULL)) {
        case -1:
            return optind == argc;
        case 's':
            valid = parse_number(optarg, &trial->seed);
            break;
        case 'n':
            valid = parse_number(optarg, count) && *count > 0;
            trial->tracing = false;
            break;
        case 'k':
            trial->keepermap = true;
            break;
        case 'w':
            valid = parse_sabotage(optarg, &trial->sabotage);
            break;
        default:
            valid = false;
        }
    }
    return false;
}

int
main(int argc, char **argv)
{
    struct trial trial = {.seed = 1, .tracing = true};
    struct census census = {0};
    uint64_t count = 1;
    int64_t faults = 0;

    if (argc == 1)
        return run_as_test();
    if (!parse_arguments(argc, argv, &trial, &count)) {
        (void)fputs(usage, stderr);
        return 2;
    }
    if (!run_seeds(trial, count, &census))
        return EXIT_FAILURE;
    for (int fault = 0; fault < FAULT_KINDS; fault++)
        faults += census.faults[fault];
    (void)printf("%" PRIu64 " sound: %" PRId64 " faults, %" PRId64 " records stored, %" PRId64
                 " replays\n",
                 count, faults, census.sights[SIGHT_STORED], census.sights[SIGHT_REPLAY]);
    return EXIT_SUCCESS;
}
