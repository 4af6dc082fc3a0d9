# What a running process tells `millrace status` and its service manager.

core_libcommands_la_SOURCES += \
	core/control/notify.c \
	core/control/notify.h \
	core/control/places.c \
	core/control/places.h \
	core/control/server.c \
	core/control/server.h \
	core/control/snapshot.c \
	core/control/snapshot.h
