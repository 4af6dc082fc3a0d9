# Kafka Connect's files, translated into the native configuration.

core_libconfiguration_la_SOURCES += \
	core/connect/classes.c \
	core/connect/client.c \
	core/connect/client.h \
	core/connect/connect.h \
	core/connect/connection.c \
	core/connect/converters.c \
	core/connect/draft.c \
	core/connect/draft.h \
	core/connect/keys.c \
	core/connect/keys.h \
	core/connect/keys_client.c \
	core/connect/keys_connector.c \
	core/connect/load.c \
	core/connect/providers.c \
	core/connect/providers.h \
	core/connect/secrets.c \
	core/connect/security.c \
	core/connect/settings.c \
	core/connect/settings.h \
	core/connect/sink.c \
	core/connect/source.c \
	core/connect/stores.c \
	core/connect/stores.h \
	core/connect/transforms.c \
	core/connect/translation.c \
	core/connect/translation.h \
	core/connect/worker.c \
	core/connect/worker.h
