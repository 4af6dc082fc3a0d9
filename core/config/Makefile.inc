# Reading configurations. core/connect adds to this library.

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
