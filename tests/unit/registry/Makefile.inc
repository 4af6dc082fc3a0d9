# Tests of the registry's client, of Connect's envelope and of JSON Schema. Those that need a
# registry are in tests/integration.

TYPED_TEST_FLAGS = $(FLAGS_FOR_TESTS) -I$(srcdir)/converters
TYPED_TEST_LIBS = $(LIBENVELOPE) $(LIBJSONSCHEMA) $(LIBTYPED) $(LIBLOGICAL)

check_PROGRAMS += tests/unit/registry/test-client
tests_unit_registry_test_client_SOURCES = tests/unit/registry/test-client.c \
	converters/registry/cache.c converters/registry/misses.c converters/registry/wire.c
tests_unit_registry_test_client_CPPFLAGS = $(TYPED_TEST_FLAGS)
tests_unit_registry_test_client_LDADD = $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/registry/test-envelope
tests_unit_registry_test_envelope_SOURCES = \
	tests/unit/registry/test-envelope.c tests/unit/registry/support.h
tests_unit_registry_test_envelope_CPPFLAGS = $(TYPED_TEST_FLAGS)
tests_unit_registry_test_envelope_LDADD = $(TYPED_TEST_LIBS) $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/registry/test-json-schema
tests_unit_registry_test_json_schema_SOURCES = \
	tests/unit/registry/test-json-schema.c tests/unit/registry/support.h
tests_unit_registry_test_json_schema_CPPFLAGS = $(TYPED_TEST_FLAGS)
tests_unit_registry_test_json_schema_LDADD = $(TYPED_TEST_LIBS) $(LIBS_FOR_TESTS)

if FUZZERS
noinst_PROGRAMS += tests/fuzz/fuzz-envelope
tests_fuzz_fuzz_envelope_SOURCES = tests/fuzz/fuzz-envelope.c
tests_fuzz_fuzz_envelope_CPPFLAGS = $(TYPED_TEST_FLAGS)
tests_fuzz_fuzz_envelope_LDFLAGS = $(LINK_AS_FUZZER)
tests_fuzz_fuzz_envelope_LDADD = $(TYPED_TEST_LIBS) $(LIBMILLRACE)

noinst_PROGRAMS += tests/fuzz/fuzz-json-schema
tests_fuzz_fuzz_json_schema_SOURCES = tests/fuzz/fuzz-json-schema.c
tests_fuzz_fuzz_json_schema_CPPFLAGS = $(TYPED_TEST_FLAGS)
tests_fuzz_fuzz_json_schema_LDFLAGS = $(LINK_AS_FUZZER)
tests_fuzz_fuzz_json_schema_LDADD = $(TYPED_TEST_LIBS) $(LIBMILLRACE)
endif
