# Unit tests and fuzzers of libmillrace.

SDK_TEST_SUPPORT = tests/unit/sdk/support.h
JSON_ORACLE = tests/unit/sdk/json-oracle.c tests/unit/sdk/json-oracle.h

# The library once more, without SIMD. It is linked in statically, so a test can also reach its
# inner functions and stand between it and the allocator.
check_LTLIBRARIES += tests/unit/sdk/libportable.la
tests_unit_sdk_libportable_la_SOURCES = $(plugins_lib_libmillrace_la_SOURCES)
tests_unit_sdk_libportable_la_CPPFLAGS = $(AM_CPPFLAGS) -DMILLRACE_PORTABLE
tests_unit_sdk_libportable_la_CFLAGS = $(plugins_lib_libmillrace_la_CFLAGS)
tests_unit_sdk_libportable_la_LIBADD = $(plugins_lib_libmillrace_la_LIBADD)
LIBS_FOR_PORTABLE_TESTS = tests/unit/sdk/libportable.la $(CMOCKA_LIBS)

check_PROGRAMS += tests/unit/sdk/test-calendar
tests_unit_sdk_test_calendar_SOURCES = tests/unit/sdk/test-calendar.c $(SDK_TEST_SUPPORT)
tests_unit_sdk_test_calendar_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_unit_sdk_test_calendar_LDADD = $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/sdk/test-json-decode
tests_unit_sdk_test_json_decode_SOURCES = \
	tests/unit/sdk/test-json-decode.c $(SDK_TEST_SUPPORT)
tests_unit_sdk_test_json_decode_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_unit_sdk_test_json_decode_LDADD = $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/sdk/test-json-decode-portable
tests_unit_sdk_test_json_decode_portable_SOURCES = \
	tests/unit/sdk/test-json-decode.c $(SDK_TEST_SUPPORT)
tests_unit_sdk_test_json_decode_portable_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_unit_sdk_test_json_decode_portable_LDADD = $(LIBS_FOR_PORTABLE_TESTS)

check_PROGRAMS += tests/unit/sdk/test-json-jansson
tests_unit_sdk_test_json_jansson_SOURCES = \
	tests/unit/sdk/test-json-jansson.c $(SDK_TEST_SUPPORT) $(JSON_ORACLE)
tests_unit_sdk_test_json_jansson_CPPFLAGS = $(FLAGS_FOR_TESTS) $(JANSSON_CFLAGS)
tests_unit_sdk_test_json_jansson_LDADD = $(LIBS_FOR_TESTS) $(JANSSON_LIBS)

check_PROGRAMS += tests/unit/sdk/test-json-jansson-portable
tests_unit_sdk_test_json_jansson_portable_SOURCES = \
	tests/unit/sdk/test-json-jansson.c $(SDK_TEST_SUPPORT) $(JSON_ORACLE)
tests_unit_sdk_test_json_jansson_portable_CPPFLAGS = $(FLAGS_FOR_TESTS) $(JANSSON_CFLAGS)
tests_unit_sdk_test_json_jansson_portable_LDADD = $(LIBS_FOR_PORTABLE_TESTS) $(JANSSON_LIBS)

check_PROGRAMS += tests/unit/sdk/test-json-write
tests_unit_sdk_test_json_write_SOURCES = \
	tests/unit/sdk/test-json-write.c $(SDK_TEST_SUPPORT)
tests_unit_sdk_test_json_write_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_unit_sdk_test_json_write_LDADD = $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/sdk/test-no-memory
tests_unit_sdk_test_no_memory_SOURCES = tests/unit/sdk/test-no-memory.c $(SDK_TEST_SUPPORT)
tests_unit_sdk_test_no_memory_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_unit_sdk_test_no_memory_LDADD = $(LIBS_FOR_PORTABLE_TESTS)
tests_unit_sdk_test_no_memory_LDFLAGS = \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc

check_PROGRAMS += tests/unit/sdk/test-text
tests_unit_sdk_test_text_SOURCES = tests/unit/sdk/test-text.c $(SDK_TEST_SUPPORT)
tests_unit_sdk_test_text_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_unit_sdk_test_text_LDADD = $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/sdk/test-workspace
tests_unit_sdk_test_workspace_SOURCES = tests/unit/sdk/test-workspace.c $(SDK_TEST_SUPPORT)
tests_unit_sdk_test_workspace_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_unit_sdk_test_workspace_LDADD = $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/sdk/test-zone
tests_unit_sdk_test_zone_SOURCES = tests/unit/sdk/test-zone.c $(SDK_TEST_SUPPORT)
tests_unit_sdk_test_zone_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_unit_sdk_test_zone_LDADD = $(LIBS_FOR_PORTABLE_TESTS)

if FUZZERS
noinst_PROGRAMS += tests/fuzz/fuzz-calendar
tests_fuzz_fuzz_calendar_SOURCES = tests/fuzz/fuzz-calendar.c
tests_fuzz_fuzz_calendar_LDFLAGS = $(LINK_AS_FUZZER)
tests_fuzz_fuzz_calendar_LDADD = $(LIBMILLRACE)

noinst_PROGRAMS += tests/fuzz/fuzz-json
tests_fuzz_fuzz_json_SOURCES = tests/fuzz/fuzz-json.c $(JSON_ORACLE)
tests_fuzz_fuzz_json_CPPFLAGS = $(FLAGS_FOR_TESTS) $(JANSSON_CFLAGS)
tests_fuzz_fuzz_json_LDFLAGS = $(LINK_AS_FUZZER)
tests_fuzz_fuzz_json_LDADD = $(LIBMILLRACE) $(JANSSON_LIBS)
endif
