# The schema registry's client. It is a shared library, private to the converters, so that a process
# has one cache however many of them it loads.

pkglib_LTLIBRARIES = converters/registry/libmillrace-registry.la
LIBREGISTRY = converters/registry/libmillrace-registry.la

converters_registry_libmillrace_registry_la_SOURCES = \
	converters/registry/cache.c \
	converters/registry/cache.h \
	converters/registry/client.c \
	converters/registry/endpoint.c \
	converters/registry/endpoint.h \
	converters/registry/fetch.c \
	converters/registry/fetch.h \
	converters/registry/inquiry.c \
	converters/registry/inquiry.h \
	converters/registry/misses.c \
	converters/registry/misses.h \
	converters/registry/options.c \
	converters/registry/registry.h \
	converters/registry/session.c \
	converters/registry/session.h \
	converters/registry/shared.c \
	converters/registry/shared.h \
	converters/registry/survey.c \
	converters/registry/wire.c \
	converters/registry/wire.h
converters_registry_libmillrace_registry_la_CFLAGS = $(AM_CFLAGS) $(WEB_JSON_CFLAGS)
converters_registry_libmillrace_registry_la_LIBADD = $(LIBWEB_JSON) $(LIBMILLRACE)
converters_registry_libmillrace_registry_la_LDFLAGS = -release $(PACKAGE_VERSION)

# It is linked again as it is installed, after libmillrace and before the converters.
INSTALL_REGISTRY = install-pkglibLTLIBRARIES
$(INSTALL_REGISTRY): install-libLTLIBRARIES
INSTALL_CONVERTERS = $(INSTALL_PLUGINS)
$(INSTALL_CONVERTERS): $(INSTALL_REGISTRY)
