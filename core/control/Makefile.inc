# What a running process tells `millrace status` and its service manager.

core_libcommands_la_SOURCES += \
	core/control/notify.c \
	core/control/notify.h \
	core/control/places.c \
	core/control/places.h \
	core/control/remedy.c \
	core/control/remedy.h \
	core/control/server.c \
	core/control/server.h \
	core/control/snapshot.c \
	core/control/snapshot.h \
	core/control/socket.c \
	core/control/socket.h
