# The examples, which are also what `millrace new-plugin` copies.

examplesdir = $(pkgdatadir)/examples
dist_examples_DATA = \
	plugins/examples/converter-columns.c plugins/examples/converter-columns.test \
	plugins/examples/plugin.mk \
	plugins/examples/sink-printer.c plugins/examples/sink-printer.test \
	plugins/examples/source-counter.c plugins/examples/source-counter.test \
	plugins/examples/transform-redact.c plugins/examples/transform-redact.test

moreexamplesdir = $(examplesdir)/more
dist_moreexamples_DATA = plugins/examples/more/sink-sqlite.c plugins/examples/more/transform-upper.cc

# Built by nothing, but this is how the linters learn to compile them.
EXTRA_LTLIBRARIES = plugins/examples/libexamples.la
plugins_examples_libexamples_la_SOURCES = \
	plugins/examples/converter-columns.c \
	plugins/examples/more/sink-sqlite.c \
	plugins/examples/sink-printer.c \
	plugins/examples/source-counter.c \
	plugins/examples/transform-redact.c
