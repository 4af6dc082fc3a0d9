# The sources of the manual. Each public header makes a page too.

MANUAL_PAGES = \
	man/millrace-converter-avro.7.md \
	man/millrace-converter-bytes.7.md \
	man/millrace-converter-json-schema.7.md \
	man/millrace-converter-json.7.md \
	man/millrace-converter-protobuf.7.md \
	man/millrace-converter-string.7.md \
	man/millrace-delivery.7.md \
	man/millrace-plugin.3.md \
	man/millrace-sink-clickhouse.7.md \
	man/millrace-sink-file.7.md \
	man/millrace-source-file.7.md \
	man/millrace-source-kafka.7.md \
	man/millrace-transform-cast.7.md \
	man/millrace-transform-drop-headers.7.md \
	man/millrace-transform-extract-field.7.md \
	man/millrace-transform-extract-new-record-state.7.md \
	man/millrace-transform-extract-topic.7.md \
	man/millrace-transform-filter-by-field.7.md \
	man/millrace-transform-filter.7.md \
	man/millrace-transform-flatten.7.md \
	man/millrace-transform-header-from.7.md \
	man/millrace-transform-headers-to-value.7.md \
	man/millrace-transform-hoist-field.7.md \
	man/millrace-transform-insert-field.7.md \
	man/millrace-transform-insert-header.7.md \
	man/millrace-transform-key-to-value.7.md \
	man/millrace-transform-mask-field.7.md \
	man/millrace-transform-parse-json.7.md \
	man/millrace-transform-raw-to-value.7.md \
	man/millrace-transform-regex-router.7.md \
	man/millrace-transform-replace-field.7.md \
	man/millrace-transform-set-schema-metadata.7.md \
	man/millrace-transform-timestamp-converter.7.md \
	man/millrace-transform-timestamp-router.7.md \
	man/millrace-transform-tombstone-to-delete.7.md \
	man/millrace-transform-value-to-key.7.md \
	man/millrace.1.md \
	man/millrace.conf.5.md

include man/tools/Makefile.inc
