# Unit tests and fuzzers of the protobuf converter.

PROTOBUF_SPECIMEN = tests/unit/protobuf/specimen.h

check_PROGRAMS += tests/unit/protobuf/test-decode
tests_unit_protobuf_test_decode_SOURCES = tests/unit/protobuf/test-decode.c $(PROTOBUF_SPECIMEN)
tests_unit_protobuf_test_decode_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_unit_protobuf_test_decode_LDADD = $(LIBPROTOBUF_DECODER) $(LIBS_FOR_TESTS)

check_PROGRAMS += tests/unit/protobuf/test-schema
tests_unit_protobuf_test_schema_SOURCES = tests/unit/protobuf/test-schema.c $(PROTOBUF_SPECIMEN)
tests_unit_protobuf_test_schema_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_unit_protobuf_test_schema_LDADD = $(LIBPROTOBUF_DECODER) $(LIBS_FOR_TESTS)
tests_unit_protobuf_test_schema_LDFLAGS = \
	-Wl,--wrap=millrace_arena_grow,--wrap=millrace_arena_array,--wrap=millrace_arena_copy

if FUZZERS
noinst_PROGRAMS += tests/fuzz/fuzz-protobuf
tests_fuzz_fuzz_protobuf_SOURCES = tests/fuzz/fuzz-protobuf.c tests/fuzz/protobuf.h
tests_fuzz_fuzz_protobuf_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_fuzz_fuzz_protobuf_LDFLAGS = $(LINK_AS_FUZZER)
tests_fuzz_fuzz_protobuf_LDADD = $(LIBPROTOBUF_DECODER) $(LIBMILLRACE)

noinst_PROGRAMS += tests/fuzz/fuzz-proto-text
tests_fuzz_fuzz_proto_text_SOURCES = tests/fuzz/fuzz-proto-text.c tests/fuzz/protobuf.h
tests_fuzz_fuzz_proto_text_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_fuzz_fuzz_proto_text_LDFLAGS = $(LINK_AS_FUZZER)
tests_fuzz_fuzz_proto_text_LDADD = $(LIBPROTOBUF_DECODER) $(LIBMILLRACE)

noinst_PROGRAMS += tests/fuzz/fuzz-proto-descriptor
tests_fuzz_fuzz_proto_descriptor_SOURCES = tests/fuzz/fuzz-proto-descriptor.c tests/fuzz/protobuf.h
tests_fuzz_fuzz_proto_descriptor_CPPFLAGS = $(FLAGS_FOR_TESTS)
tests_fuzz_fuzz_proto_descriptor_LDFLAGS = $(LINK_AS_FUZZER)
tests_fuzz_fuzz_proto_descriptor_LDADD = $(LIBPROTOBUF_DECODER) $(LIBMILLRACE)
endif
