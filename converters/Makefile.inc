# Converters, which decode keys and values.

CONVERTER_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/converters

EXTRA_DIST += converters/words.h

if WITH_REGISTRY
include converters/registry/Makefile.inc
endif
include converters/logical/Makefile.inc
include converters/typed/Makefile.inc

plugin_LTLIBRARIES += converters/converter-bytes.la
converters_converter_bytes_la_SOURCES = converters/bytes.c converters/verbatim.h
converters_converter_bytes_la_LDFLAGS = $(LINK_AS_PLUGIN)
converters_converter_bytes_la_LIBADD = $(LIBMILLRACE)

plugin_LTLIBRARIES += converters/converter-string.la
converters_converter_string_la_SOURCES = converters/string.c converters/verbatim.h
converters_converter_string_la_LDFLAGS = $(LINK_AS_PLUGIN)
converters_converter_string_la_LIBADD = $(LIBMILLRACE)

include converters/json/Makefile.inc
include converters/json-schema/Makefile.inc
if WITH_PROTOBUF
include converters/protobuf/Makefile.inc
endif
if WITH_AVRO
include converters/avro/Makefile.inc
endif
