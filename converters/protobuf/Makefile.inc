# The protobuf converter. All but the plugin's face is a library that tests and fuzzers link too.

noinst_LTLIBRARIES += converters/protobuf/libprotobuf-decoder.la
LIBPROTOBUF_DECODER = converters/protobuf/libprotobuf-decoder.la

converters_protobuf_libprotobuf_decoder_la_SOURCES = \
	converters/protobuf/compile.c \
	converters/protobuf/compile.h \
	converters/protobuf/compile_documents.c \
	converters/protobuf/compile_file.c \
	converters/protobuf/decode.c \
	converters/protobuf/decode.h \
	converters/protobuf/decoding.h \
	converters/protobuf/faults.c \
	converters/protobuf/known.c \
	converters/protobuf/known.h \
	converters/protobuf/maps.c \
	converters/protobuf/plain.c \
	converters/protobuf/plain.h \
	converters/protobuf/plan.c \
	converters/protobuf/plan.h \
	converters/protobuf/schema/builtin.c \
	converters/protobuf/schema/descriptor.c \
	converters/protobuf/schema/lexer.c \
	converters/protobuf/schema/lexer.h \
	converters/protobuf/schema/link.c \
	converters/protobuf/schema/link.h \
	converters/protobuf/schema/literal.c \
	converters/protobuf/schema/literal.h \
	converters/protobuf/schema/model.c \
	converters/protobuf/schema/model.h \
	converters/protobuf/schema/options.c \
	converters/protobuf/schema/options.h \
	converters/protobuf/schema/parser.c \
	converters/protobuf/schema/read.h \
	converters/protobuf/schema/symbols.c \
	converters/protobuf/schema/symbols.h \
	converters/protobuf/shapes.c \
	converters/protobuf/shapes.h \
	converters/protobuf/wire.h
converters_protobuf_libprotobuf_decoder_la_LIBADD = $(LIBLOGICAL)

plugin_LTLIBRARIES += converters/converter-protobuf.la
converters_converter_protobuf_la_SOURCES = converters/protobuf/plugin.c
converters_converter_protobuf_la_LDFLAGS = $(LINK_AS_PLUGIN)
converters_converter_protobuf_la_LIBADD = \
	$(LIBPROTOBUF_DECODER) $(LIBREGISTRY) $(LIBMILLRACE)
