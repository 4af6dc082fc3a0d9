# The millrace program. Its files include each other by their paths from core/.

CORE_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/core

noinst_LTLIBRARIES += core/liblog.la
core_liblog_la_SOURCES = core/log/log.c core/log/log.h core/log/repeats.c core/log/repeats.h
core_liblog_la_CPPFLAGS = $(CORE_CPPFLAGS)

noinst_LTLIBRARIES += core/libloader.la
core_libloader_la_SOURCES = \
	core/loader/descriptor.c \
	core/loader/descriptor.h \
	core/loader/loader.c \
	core/loader/loader.h \
	core/loader/module.c \
	core/loader/module.h
core_libloader_la_CPPFLAGS = $(CORE_CPPFLAGS) -DPLUGIN_DIRECTORY='"$(plugindir)"'
core_libloader_la_LIBADD = $(LTDL_LIBS) $(LIBADD_DLOPEN)
# The directory is compiled in, and changes when the tree is configured again.
$(core_libloader_la_OBJECTS): Makefile

noinst_LTLIBRARIES += core/libconfiguration.la
core_libconfiguration_la_SOURCES = \
	core/config/assemble.h \
	core/config/bind.c \
	core/config/bind.h \
	core/config/ceiling.c \
	core/config/ceiling.h \
	core/config/cgroup.c \
	core/config/cgroup.h \
	core/config/config.c \
	core/config/config.h \
	core/config/flatfile.c \
	core/config/flatfile.h \
	core/config/jaas.c \
	core/config/jaas.h \
	core/config/native.c \
	core/config/native.h \
	core/config/natural.h \
	core/config/overlap.c \
	core/config/overlap.h \
	core/config/pipeline.c \
	core/config/pipeline.h \
	core/config/predicate.c \
	core/config/predicate.h \
	core/config/print.c \
	core/config/print.h \
	core/config/properties.c \
	core/config/properties.h \
	core/config/rest.c \
	core/config/rest.h \
	core/config/reference.c \
	core/config/reference.h \
	core/config/routing.c \
	core/config/routing.h \
	core/config/stage.c \
	core/config/stage.h \
	core/config/substitute.c \
	core/config/substitute.h \
	core/config/syntax.c \
	core/config/syntax.h \
	core/config/textfile.c \
	core/config/textfile.h \
	core/config/tree.c \
	core/config/tree.h
core_libconfiguration_la_CPPFLAGS = $(CORE_CPPFLAGS) $(LIBCONFIG_CFLAGS) $(JANSSON_CFLAGS)
core_libconfiguration_la_LIBADD = core/libloader.la $(LIBCONFIG_LIBS) $(JANSSON_LIBS)

noinst_LTLIBRARIES += core/libcommands.la
core_libcommands_la_SOURCES = \
	core/commands/check.c \
	core/commands/command.c \
	core/commands/command.h \
	core/commands/flags.c \
	core/commands/flags.h \
	core/commands/import.c \
	core/commands/offsets.c \
	core/commands/plugins.c \
	core/commands/progress.c \
	core/commands/progress.h \
	core/commands/report.c \
	core/commands/report.h \
	core/commands/run.c \
	core/commands/signals.c \
	core/commands/signals.h \
	core/listener/listener.c \
	core/listener/listener.h
core_libcommands_la_CPPFLAGS = $(CORE_CPPFLAGS) $(JANSSON_CFLAGS) $(MICROHTTPD_CFLAGS)
core_libcommands_la_LIBADD = $(JANSSON_LIBS) $(MICROHTTPD_LIBS)

include core/control/Makefile.inc
include core/fleet/Makefile.inc
include core/rest/Makefile.inc
include core/connect/Makefile.inc
include core/pipeline/Makefile.inc
include core/commands/Makefile.inc
include core/conformance/Makefile.inc
