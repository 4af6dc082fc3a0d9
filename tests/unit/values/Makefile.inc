# Unit tests and fuzzers of the number routines and of the Native encoder.

VALUES_TEST_TABLE = tests/unit/values/table.c tests/unit/values/table.h

check_PROGRAMS += tests/unit/values/test-block
tests_unit_values_test_block_SOURCES = \
	tests/unit/values/test-block.c tests/unit/values/mixture.h $(VALUES_TEST_TABLE)
tests_unit_values_test_block_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_unit_values_test_block_LDADD = $(LIBNATIVE) $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/values/test-no-memory
tests_unit_values_test_no_memory_SOURCES = \
	tests/unit/values/test-no-memory.c tests/unit/values/mixture.h $(VALUES_TEST_TABLE)
tests_unit_values_test_no_memory_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_unit_values_test_no_memory_LDADD = $(LIBNATIVE) $(LIBS_FOR_TESTS)
tests_unit_values_test_no_memory_LDFLAGS = \
	-Wl,--wrap=calloc,--wrap=reallocarray,--wrap=millrace_buffer_grow \
	-Wl,--wrap=millrace_arena_array,--wrap=millrace_arena_copy,--wrap=millrace_arena_grow

check_PROGRAMS += tests/unit/values/test-number
tests_unit_values_test_number_SOURCES = tests/unit/values/test-number.c
tests_unit_values_test_number_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_unit_values_test_number_LDADD = $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/values/test-type
tests_unit_values_test_type_SOURCES = tests/unit/values/test-type.c
tests_unit_values_test_type_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_unit_values_test_type_LDADD = $(LIBNATIVE) $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/values/test-typed
tests_unit_values_test_typed_SOURCES = tests/unit/values/test-typed.c $(VALUES_TEST_TABLE)
tests_unit_values_test_typed_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_unit_values_test_typed_LDADD = $(LIBNATIVE) $(LIBS_FOR_TESTS)

if FUZZERS
noinst_PROGRAMS += tests/fuzz/fuzz-number
tests_fuzz_fuzz_number_SOURCES = tests/fuzz/fuzz-number.c
tests_fuzz_fuzz_number_LDFLAGS = $(LINK_AS_FUZZER)
tests_fuzz_fuzz_number_LDADD = $(LIBMILLRACE)

noinst_PROGRAMS += tests/fuzz/fuzz-type
tests_fuzz_fuzz_type_SOURCES = tests/fuzz/fuzz-type.c
tests_fuzz_fuzz_type_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_fuzz_fuzz_type_LDFLAGS = $(LINK_AS_FUZZER)
tests_fuzz_fuzz_type_LDADD = $(LIBNATIVE) $(LIBMILLRACE)
endif
