# The guides.

dist_doc_DATA = \
	docs/architecture.md \
	docs/connect.md \
	docs/converters.md \
	docs/dead-letters.md \
	docs/debezium.md \
	docs/evolution.md \
	docs/getting-started.md \
	docs/inspecting.md \
	docs/keepermap.md \
	docs/memory.md \
	docs/metrics.md \
	docs/migration.md \
	docs/packaging.md \
	docs/performance.md \
	docs/performance.svg \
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
