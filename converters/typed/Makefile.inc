# JSON with declared types: the rules that the json and json-schema converters read schemas into.

LIBTYPED = converters/typed/libtyped.la
noinst_LTLIBRARIES += converters/typed/libtyped.la
converters_typed_libtyped_la_SOURCES = \
	converters/typed/conform.c \
	converters/typed/conform.h \
	converters/typed/fallback.c \
	converters/typed/layout.c \
	converters/typed/options.h \
	converters/typed/rule.c \
	converters/typed/rule.h \
	converters/typed/scalar.c \
	converters/typed/steps.h
converters_typed_libtyped_la_CPPFLAGS = $(CONVERTER_CPPFLAGS)
