# libmillrace, and the public headers that describe it.

lib_LTLIBRARIES += plugins/lib/libmillrace.la
LIBMILLRACE = plugins/lib/libmillrace.la

plugins_lib_libmillrace_la_SOURCES = \
	plugins/lib/arena.c \
	plugins/lib/batch.c \
	plugins/lib/buffer.c \
	plugins/lib/clock.c \
	plugins/lib/calendar/civil.c \
	plugins/lib/calendar/civil.h \
	plugins/lib/calendar/clock.c \
	plugins/lib/calendar/format.c \
	plugins/lib/calendar/parse.c \
	plugins/lib/calendar/pattern-compile.c \
	plugins/lib/calendar/pattern-match.c \
	plugins/lib/calendar/pattern.h \
	plugins/lib/calendar/scanner.c \
	plugins/lib/calendar/scanner.h \
	plugins/lib/calendar/tzif.c \
	plugins/lib/calendar/zone.c \
	plugins/lib/calendar/zone.h \
	plugins/lib/encoding/characters.h \
	plugins/lib/encoding/utf8.c \
	plugins/lib/encoding/uuid.c \
	plugins/lib/error.c \
	plugins/lib/host.c \
	plugins/lib/json/decode.c \
	plugins/lib/json/decoder.h \
	plugins/lib/json/excerpt.c \
	plugins/lib/json/faults.c \
	plugins/lib/json/keys.c \
	plugins/lib/json/keys.h \
	plugins/lib/json/outline.c plugins/lib/json/outline.h \
	plugins/lib/json/scalars.c \
	plugins/lib/json/scalars.h \
	plugins/lib/json/scan.h \
	plugins/lib/json/spelling.c \
	plugins/lib/json/spelling.h \
	plugins/lib/json/tighten.c \
	plugins/lib/json/write.c \
	plugins/lib/memory.c \
	plugins/lib/metric/exposition.c \
	plugins/lib/metric/registry.c \
	plugins/lib/metric/series.c \
	plugins/lib/metric/series.h \
	plugins/lib/number/decimal.c \
	plugins/lib/number/float.c \
	plugins/lib/number/numeral.h \
	plugins/lib/option.c \
	plugins/lib/pattern.c \
	plugins/lib/quantity.c \
	plugins/lib/quantity.h \
	plugins/lib/record.c \
	plugins/lib/shape.c \
	plugins/lib/text.c \
	plugins/lib/transform/common.c \
	plugins/lib/transform/draft.c \
	plugins/lib/transform/path.c \
	plugins/lib/transform/plan.h \
	plugins/lib/transform/reshape.c \
	plugins/lib/workspace.c
plugins_lib_libmillrace_la_CFLAGS = $(AM_CFLAGS) $(PCRE2_CFLAGS) $(XXHASH_CFLAGS)
plugins_lib_libmillrace_la_LIBADD = $(PCRE2_LIBS) $(XXHASH_LIBS)
plugins_lib_libmillrace_la_LDFLAGS = -version-info 1:0:0 \
	-Wl,--version-script=$(srcdir)/plugins/lib/libmillrace.map
EXTRA_DIST += plugins/lib/libmillrace.map

pkginclude_HEADERS += \
	plugins/include/millrace/arena.h \
	plugins/include/millrace/buffer.h \
	plugins/include/millrace/calendar.h \
	plugins/include/millrace/clock.h \
	plugins/include/millrace/error.h \
	plugins/include/millrace/export.h \
	plugins/include/millrace/host.h \
	plugins/include/millrace/json.h \
	plugins/include/millrace/memory.h \
	plugins/include/millrace/metric.h \
	plugins/include/millrace/number.h \
	plugins/include/millrace/option.h \
	plugins/include/millrace/pattern.h \
	plugins/include/millrace/plugin.h \
	plugins/include/millrace/record.h \
	plugins/include/millrace/shape.h \
	plugins/include/millrace/sink.h \
	plugins/include/millrace/source.h \
	plugins/include/millrace/text.h \
	plugins/include/millrace/transform.h \
	plugins/include/millrace/utf8.h \
	plugins/include/millrace/uuid.h \
	plugins/include/millrace/value.h \
	plugins/include/millrace/workspace.h

extensionincludedir = $(pkgincludedir)/extension
extensioninclude_HEADERS = \
	plugins/include/millrace/extension/checkup.h \
	plugins/include/millrace/extension/dead-letters.h \
	plugins/include/millrace/extension/deduplication.h \
	plugins/include/millrace/extension/design.h \
	plugins/include/millrace/extension/discards.h \
	plugins/include/millrace/extension/dry-run.h \
	plugins/include/millrace/extension/embedded-schemas.h \
	plugins/include/millrace/extension/letter-reader.h \
	plugins/include/millrace/extension/marks.h \
	plugins/include/millrace/extension/preview.h \
	plugins/include/millrace/extension/reread.h \
	plugins/include/millrace/extension/survey.h \
	plugins/include/millrace/extension/router.h \
	plugins/include/millrace/extension/standard-output.h \
	plugins/include/millrace/extension/text-values.h \
	plugins/include/millrace/extension/state.h \
	plugins/include/millrace/extension/topic-schema.h

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = millrace.pc
