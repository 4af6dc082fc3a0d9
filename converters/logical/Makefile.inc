# Logical types, for every converter that reads a schema.

LIBLOGICAL = converters/logical/liblogical.la

noinst_LTLIBRARIES += converters/logical/liblogical.la
converters_logical_liblogical_la_SOURCES = \
	converters/logical/base64.c \
	converters/logical/logical.h \
	converters/logical/names.c \
	converters/logical/values.c
