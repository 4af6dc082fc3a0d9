# The pipelines of a running process.

core_libcommands_la_SOURCES += \
	core/commands/supervise.c \
	core/commands/supervise.h \
	core/fleet/census.c \
	core/fleet/census.h \
	core/fleet/definition.c \
	core/fleet/definition.h \
	core/fleet/fingerprint.c \
	core/fleet/fingerprint.h \
	core/fleet/fleet.c \
	core/fleet/fleet.h \
	core/fleet/gauges.c \
	core/fleet/gauges.h \
	core/fleet/member.h \
	core/fleet/reload.c \
	core/fleet/roster.c \
	core/fleet/roster.h \
	core/fleet/roster_state.h \
	core/fleet/share.c \
	core/fleet/share.h \
	core/fleet/store.c \
	core/fleet/store.h \
	core/fleet/tend.c
