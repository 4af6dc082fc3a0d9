# Unit tests and fuzzers of the avro converter, logical types and container files.

AVRO_TEST_SUPPORT = tests/unit/avro/support.h $(SDK_TEST_SUPPORT)
AVRO_TEST_FLAGS = $(FLAGS_FOR_TESTS) -I$(srcdir)/converters $(AVRO_CFLAGS) $(ZSTD_CFLAGS)

check_PROGRAMS += tests/unit/avro/test-container
tests_unit_avro_test_container_SOURCES = tests/unit/avro/test-container.c $(AVRO_TEST_SUPPORT)
tests_unit_avro_test_container_CPPFLAGS = $(AVRO_TEST_FLAGS)
tests_unit_avro_test_container_LDADD = $(LIBAVRO_CONVERTER) $(LIBFILE_INPUT) $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/avro/test-decode
tests_unit_avro_test_decode_SOURCES = tests/unit/avro/test-decode.c $(AVRO_TEST_SUPPORT)
tests_unit_avro_test_decode_CPPFLAGS = $(AVRO_TEST_FLAGS)
tests_unit_avro_test_decode_LDADD = $(LIBAVRO_CONVERTER) $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/avro/test-logical
tests_unit_avro_test_logical_SOURCES = tests/unit/avro/test-logical.c $(SDK_TEST_SUPPORT)
tests_unit_avro_test_logical_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_unit_avro_test_logical_LDADD = $(LIBLOGICAL) $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/avro/test-plugin
tests_unit_avro_test_plugin_SOURCES = \
	tests/unit/avro/test-plugin.c $(AVRO_TEST_SUPPORT) converters/avro/plugin.c
tests_unit_avro_test_plugin_CPPFLAGS = $(AVRO_TEST_FLAGS)
tests_unit_avro_test_plugin_LDADD = $(LIBAVRO_CONVERTER) $(LIBREGISTRY) $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/avro/test-reference
tests_unit_avro_test_reference_SOURCES = tests/unit/avro/test-reference.c $(AVRO_TEST_SUPPORT)
tests_unit_avro_test_reference_CPPFLAGS = $(AVRO_TEST_FLAGS)
tests_unit_avro_test_reference_LDADD = $(LIBAVRO_CONVERTER) $(LIBFILE_INPUT) $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/avro/test-schema
tests_unit_avro_test_schema_SOURCES = tests/unit/avro/test-schema.c $(AVRO_TEST_SUPPORT)
tests_unit_avro_test_schema_CPPFLAGS = $(AVRO_TEST_FLAGS)
tests_unit_avro_test_schema_LDADD = $(LIBAVRO_CONVERTER) $(LIBS_FOR_PORTABLE_TESTS)
tests_unit_avro_test_schema_LDFLAGS = \
	-Wl,--wrap=millrace_arena_grow,--wrap=millrace_arena_array,--wrap=millrace_arena_copy

if FUZZERS
noinst_PROGRAMS += tests/fuzz/fuzz-avro
tests_fuzz_fuzz_avro_SOURCES = tests/fuzz/fuzz-avro.c
tests_fuzz_fuzz_avro_CPPFLAGS = $(AVRO_TEST_FLAGS)
tests_fuzz_fuzz_avro_LDFLAGS = $(LINK_AS_FUZZER)
tests_fuzz_fuzz_avro_LDADD = $(LIBAVRO_CONVERTER) $(LIBFILE_INPUT) $(LIBMILLRACE)

noinst_PROGRAMS += tests/fuzz/fuzz-avro-container
tests_fuzz_fuzz_avro_container_SOURCES = tests/fuzz/fuzz-avro-container.c
tests_fuzz_fuzz_avro_container_CPPFLAGS = $(AVRO_TEST_FLAGS)
tests_fuzz_fuzz_avro_container_LDFLAGS = $(LINK_AS_FUZZER)
tests_fuzz_fuzz_avro_container_LDADD = $(LIBFILE_INPUT) $(LIBMILLRACE)

noinst_PROGRAMS += tests/fuzz/fuzz-avro-schema
tests_fuzz_fuzz_avro_schema_SOURCES = tests/fuzz/fuzz-avro-schema.c
tests_fuzz_fuzz_avro_schema_CPPFLAGS = $(AVRO_TEST_FLAGS)
tests_fuzz_fuzz_avro_schema_LDFLAGS = $(LINK_AS_FUZZER)
tests_fuzz_fuzz_avro_schema_LDADD = $(LIBAVRO_CONVERTER) $(LIBMILLRACE)
endif
