# What the listener serves: Kafka Connect's REST API, and the pages for probes and scrapers.

core_libcommands_la_SOURCES += \
	core/rest/call.c \
	core/rest/call.h \
	core/rest/connectors.c \
	core/rest/connectors.h \
	core/rest/describe.c \
	core/rest/describe.h \
	core/rest/guard.c \
	core/rest/guard.h \
	core/rest/offsets.c \
	core/rest/offsets.h \
	core/rest/pages.c \
	core/rest/pages.h \
	core/rest/rest.c \
	core/rest/rest.h \
	core/rest/routes.c \
	core/rest/routes.h \
	core/rest/settings.c \
	core/rest/settings.h \
	core/rest/worker.c \
	core/rest/worker.h
