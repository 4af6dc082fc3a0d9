# The manual page, and the guides that it points to.

dist_man_MANS += man/millrace.1
dist_doc_DATA = \
	docs/architecture.md \
	docs/avro.md \
	docs/clickhouse.md \
	docs/commands.md \
	docs/configuration.md \
	docs/connect.md \
	docs/converters.md \
	docs/dead-letters.md \
	docs/debezium.md \
	docs/delivery.md \
	docs/evolution.md \
	docs/getting-started.md \
	docs/inspecting.md \
	docs/kafka.md \
	docs/keepermap.md \
	docs/memory.md \
	docs/migration.md \
	docs/metrics.md \
	docs/packaging.md \
	docs/performance.md \
	docs/protobuf.md \
	docs/registry.md \
	docs/rest.md \
	docs/routing.md \
	docs/scaling.md \
	docs/security.md \
	docs/testing.md \
	docs/text.md \
	docs/transforms.md \
	docs/troubleshooting.md \
	docs/tuning.md \
	docs/values.md
