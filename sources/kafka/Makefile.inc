# The kafka source.

plugin_LTLIBRARIES += sources/source-kafka.la
sources_source_kafka_la_SOURCES = \
	sources/kafka/assignment.c \
	sources/kafka/assignment.h \
	sources/kafka/catalog.c \
	sources/kafka/catalog.h \
	sources/kafka/checkup.c \
	sources/kafka/checkup.h \
	sources/kafka/client.c \
	sources/kafka/client.h \
	sources/kafka/commit.c \
	sources/kafka/commit.h \
	sources/kafka/dead_topic.c \
	sources/kafka/dead_topic.h \
	sources/kafka/group.c \
	sources/kafka/group.h \
	sources/kafka/inbox.c \
	sources/kafka/inbox.h \
	sources/kafka/oidc.c \
	sources/kafka/oidc.h \
	sources/kafka/plugin.c \
	sources/kafka/postman.c \
	sources/kafka/postman.h \
	sources/kafka/ratios.c \
	sources/kafka/ratios.h \
	sources/kafka/redirect.c \
	sources/kafka/redirect.h \
	sources/kafka/rereader.c \
	sources/kafka/rereader.h \
	sources/kafka/security.c \
	sources/kafka/security.h \
	sources/kafka/settings.c \
	sources/kafka/settings.h \
	sources/kafka/statistics.c \
	sources/kafka/statistics.h \
	sources/kafka/stream.c \
	sources/kafka/stream.h \
	sources/kafka/subscription.c \
	sources/kafka/subscription.h \
	sources/kafka/throttle.c \
	sources/kafka/throttle.h \
	sources/kafka/trouble.c \
	sources/kafka/unpack.c \
	sources/kafka/unpacked.c \
	sources/kafka/unpacked.h
sources_source_kafka_la_CFLAGS = $(AM_CFLAGS) $(RDKAFKA_CFLAGS) $(KAFKA_CODEC_CFLAGS) $(WEB_JSON_CFLAGS)
sources_source_kafka_la_LIBADD = $(LIBWEB_JSON) $(LIBMILLRACE) $(RDKAFKA_LIBS)
sources_source_kafka_la_LDFLAGS = $(LINK_AS_PLUGIN)
