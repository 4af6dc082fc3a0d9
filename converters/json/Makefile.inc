# The json converter. Tests link its reader of Connect's envelope.

LIBENVELOPE = converters/json/libenvelope.la

noinst_LTLIBRARIES += converters/json/libenvelope.la
converters_json_libenvelope_la_SOURCES = \
	converters/json/connect.c \
	converters/json/connect.h \
	converters/json/envelope.c \
	converters/json/envelope.h \
	converters/json/split.c \
	converters/json/split.h
converters_json_libenvelope_la_CPPFLAGS = $(CONVERTER_CPPFLAGS)

plugin_LTLIBRARIES += converters/converter-json.la
converters_converter_json_la_SOURCES = converters/json/plugin.c
converters_converter_json_la_CPPFLAGS = $(CONVERTER_CPPFLAGS)
converters_converter_json_la_LDFLAGS = $(LINK_AS_PLUGIN)
converters_converter_json_la_LIBADD = $(LIBENVELOPE) $(LIBTYPED) $(LIBLOGICAL) $(LIBMILLRACE)
