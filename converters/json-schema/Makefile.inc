# The json-schema converter. Tests link its reader of schemas.

LIBJSONSCHEMA = converters/json-schema/libjsonschema.la

noinst_LTLIBRARIES += converters/json-schema/libjsonschema.la
converters_json_schema_libjsonschema_la_SOURCES = \
	converters/json-schema/facets.c \
	converters/json-schema/facets.h \
	converters/json-schema/properties.c \
	converters/json-schema/read.c \
	converters/json-schema/read.h \
	converters/json-schema/reading.h \
	converters/json-schema/resources.c \
	converters/json-schema/resources.h
converters_json_schema_libjsonschema_la_CPPFLAGS = $(CONVERTER_CPPFLAGS)

if WITH_JSON_SCHEMA
plugin_LTLIBRARIES += converters/converter-json-schema.la
endif
converters_converter_json_schema_la_SOURCES = converters/json-schema/plugin.c
converters_converter_json_schema_la_CPPFLAGS = $(CONVERTER_CPPFLAGS)
converters_converter_json_schema_la_LDFLAGS = $(LINK_AS_PLUGIN)
converters_converter_json_schema_la_LIBADD = \
	$(LIBJSONSCHEMA) $(LIBTYPED) $(LIBLOGICAL) $(LIBREGISTRY) $(LIBMILLRACE)
