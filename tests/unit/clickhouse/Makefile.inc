# Unit tests of the ClickHouse sink.

CLICKHOUSE_TEST_FLAGS = $(FLAGS_FOR_TESTS) $(CLICKHOUSE_CPPFLAGS)
CLICKHOUSE_TEST_LIBS = sinks/clickhouse/libclickhouse.la $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/clickhouse/test-batch
tests_unit_clickhouse_test_batch_SOURCES = tests/unit/clickhouse/test-batch.c
tests_unit_clickhouse_test_batch_CPPFLAGS = $(CLICKHOUSE_TEST_FLAGS)
tests_unit_clickhouse_test_batch_LDADD = $(CLICKHOUSE_TEST_LIBS)

check_PROGRAMS += tests/unit/clickhouse/test-body
tests_unit_clickhouse_test_body_SOURCES = tests/unit/clickhouse/test-body.c
tests_unit_clickhouse_test_body_CPPFLAGS = $(CLICKHOUSE_TEST_FLAGS)
tests_unit_clickhouse_test_body_LDADD = $(CLICKHOUSE_TEST_LIBS)

check_PROGRAMS += tests/unit/clickhouse/test-guarantee
tests_unit_clickhouse_test_guarantee_SOURCES = tests/unit/clickhouse/test-guarantee.c
tests_unit_clickhouse_test_guarantee_CPPFLAGS = $(CLICKHOUSE_TEST_FLAGS)
tests_unit_clickhouse_test_guarantee_LDADD = $(CLICKHOUSE_TEST_LIBS)

check_PROGRAMS += tests/unit/clickhouse/test-http
tests_unit_clickhouse_test_http_SOURCES = tests/unit/clickhouse/test-http.c
tests_unit_clickhouse_test_http_CPPFLAGS = $(CLICKHOUSE_TEST_FLAGS)
tests_unit_clickhouse_test_http_LDADD = $(CLICKHOUSE_TEST_LIBS)

check_PROGRAMS += tests/unit/clickhouse/test-options
tests_unit_clickhouse_test_options_SOURCES = tests/unit/clickhouse/test-options.c
tests_unit_clickhouse_test_options_CPPFLAGS = $(CLICKHOUSE_TEST_FLAGS)
tests_unit_clickhouse_test_options_LDADD = $(CLICKHOUSE_TEST_LIBS)

check_PROGRAMS += tests/unit/clickhouse/test-replies
tests_unit_clickhouse_test_replies_SOURCES = tests/unit/clickhouse/test-replies.c
tests_unit_clickhouse_test_replies_CPPFLAGS = $(CLICKHOUSE_TEST_FLAGS)
tests_unit_clickhouse_test_replies_LDADD = $(CLICKHOUSE_TEST_LIBS)

if FUZZERS
noinst_PROGRAMS += tests/fuzz/fuzz-text
tests_fuzz_fuzz_text_SOURCES = tests/fuzz/fuzz-text.c
tests_fuzz_fuzz_text_CPPFLAGS = $(CLICKHOUSE_TEST_FLAGS)
tests_fuzz_fuzz_text_LDFLAGS = $(LINK_AS_FUZZER)
tests_fuzz_fuzz_text_LDADD = sinks/clickhouse/libclickhouse.la $(LIBMILLRACE)
endif
