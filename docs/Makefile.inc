# The guides.

dist_doc_DATA = \
	docs/architecture.md \
	docs/clusters.md \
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

# Once installed, the guides are apart from the tree. A link to the manual becomes man:NAME(SECTION),
# and any other link into the tree is left as its text.
relink-guides: install-dist_docDATA
	$(AM_V_at)for guide in $(dist_doc_DATA); do \
		case $$guide in *.md) ;; *) continue ;; esac; \
		$(SED) -E -e 's|\]\(\.\./man/([^)#]+)\.([0-9])\.md[^)]*\)|](man:\1(\2))|g' \
			-e 's|\[([^][]*)\]\(\.\./[^)]*\)|\1|g' \
			$(srcdir)/$$guide >"$(DESTDIR)$(docdir)/$${guide##*/}" || exit; \
	done

install-data-local: relink-guides
.PHONY: relink-guides
