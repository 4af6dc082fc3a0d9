# The pipelines of a running process.

core_libcommands_la_SOURCES += \
	core/fleet/census.c \
	core/fleet/census.h \
	core/fleet/definition.c \
	core/fleet/definition.h \
	core/fleet/fleet.c \
	core/fleet/fleet.h \
	core/fleet/gauges.c \
	core/fleet/gauges.h \
	core/fleet/member.h \
	core/fleet/share.c \
	core/fleet/share.h \
	core/fleet/tend.c
