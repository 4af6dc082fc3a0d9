# The millrace program. Its files include each other by their paths from core/.

CORE_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/core

noinst_LTLIBRARIES += core/liblog.la
core_liblog_la_SOURCES = \
	core/log/line.c \
	core/log/line.h \
	core/log/log.c \
	core/log/log.h \
	core/log/repeats.c \
	core/log/repeats.h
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

noinst_LTLIBRARIES += core/libcommands.la
core_libcommands_la_SOURCES = \
	core/listener/connection.c \
	core/listener/connection.h \
	core/listener/exchange.h \
	core/listener/listener.c \
	core/listener/listener.h \
	core/report/report.c \
	core/report/report.h
core_libcommands_la_CPPFLAGS = $(CORE_CPPFLAGS) $(JANSSON_CFLAGS) $(MICROHTTPD_CFLAGS)
core_libcommands_la_LIBADD = $(JANSSON_LIBS) $(MICROHTTPD_LIBS)

include core/config/Makefile.inc
include core/control/Makefile.inc
include core/fleet/Makefile.inc
include core/rest/Makefile.inc
include core/connect/Makefile.inc
include core/delivery/Makefile.inc
include core/inspect/Makefile.inc
include core/pipeline/Makefile.inc
include core/commands/Makefile.inc
include core/conformance/Makefile.inc
