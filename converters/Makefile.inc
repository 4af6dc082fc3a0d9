# Converters, which decode keys and values.

CONVERTER_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/converters

if WITH_REGISTRY
include converters/registry/Makefile.inc
endif
include converters/typed/Makefile.inc

plugin_LTLIBRARIES += converters/converter-bytes.la
converters_converter_bytes_la_SOURCES = converters/bytes.c converters/verbatim.h
converters_converter_bytes_la_LDFLAGS = $(LINK_AS_PLUGIN)
converters_converter_bytes_la_LIBADD = $(LIBMILLRACE)

plugin_LTLIBRARIES += converters/converter-json.la
converters_converter_json_la_SOURCES = converters/json.c converters/json-limits.h
converters_converter_json_la_LDFLAGS = $(LINK_AS_PLUGIN)
converters_converter_json_la_LIBADD = $(LIBENVELOPE) $(LIBTYPED) $(LIBLOGICAL) $(LIBMILLRACE)

if WITH_JSON_SCHEMA
plugin_LTLIBRARIES += converters/converter-json-schema.la
endif
converters_converter_json_schema_la_SOURCES = converters/json-schema.c converters/json-limits.h
converters_converter_json_schema_la_CPPFLAGS = $(CONVERTER_CPPFLAGS)
converters_converter_json_schema_la_LDFLAGS = $(LINK_AS_PLUGIN)
converters_converter_json_schema_la_LIBADD = \
	$(LIBJSONSCHEMA) $(LIBTYPED) $(LIBLOGICAL) $(LIBREGISTRY) $(LIBMILLRACE)

plugin_LTLIBRARIES += converters/converter-string.la
converters_converter_string_la_SOURCES = converters/string.c converters/verbatim.h
converters_converter_string_la_LDFLAGS = $(LINK_AS_PLUGIN)
converters_converter_string_la_LIBADD = $(LIBMILLRACE)

include converters/logical/Makefile.inc
if WITH_PROTOBUF
include converters/protobuf/Makefile.inc
endif
if WITH_AVRO
include converters/avro/Makefile.inc
endif
