# Turns the manual into roff, under man/pages, and installs that tree. A tarball carries a copy of
# it, so that only a build from git needs Python.

MANUAL_API = $(pkginclude_HEADERS) $(extensioninclude_HEADERS)
MANUAL_TOOLS = man/tools/build.py man/tools/interface.py man/tools/prose.py man/tools/roff.py
PYTHON3 = python3

EXTRA_DIST += $(MANUAL_PAGES) $(MANUAL_TOOLS)
noinst_DATA = man/pages.stamp
CLEANFILES += man/pages.stamp

man/pages.stamp: $(MANUAL_PAGES) $(MANUAL_API) $(MANUAL_TOOLS) $(dist_examples_DATA) configure.ac
	$(AM_V_GEN)rm -rf man/pages && $(MKDIR_P) man/pages && \
	if $(PYTHON3) -c 'import sys; sys.exit(sys.version_info < (3, 9))' 2>/dev/null; then \
		output=$$(pwd)/man/pages && (cd $(srcdir) && $(PYTHON3) -B man/tools/build.py \
			--output "$$output" --version $(PACKAGE_VERSION) $(MANUAL_PAGES) $(MANUAL_API)); \
	elif test -d $(srcdir)/man/prebuilt; then \
		cp -RP $(srcdir)/man/prebuilt/. man/pages && chmod -R u+w man/pages; \
	else \
		echo "warning: no manual pages, since they need Python 3.9 or later" >&2; \
	fi && touch $@

install-man-pages: man/pages.stamp
	$(AM_V_at)cd man/pages && for page in */*; do \
		target="$(DESTDIR)$(mandir)/$$page"; \
		test -e "$$page" || continue; \
		$(MKDIR_P) "$${target%/*}" && rm -f "$$target" || exit; \
		if test -h "$$page"; then cp -P "$$page" "$$target"; \
		else $(INSTALL_DATA) "$$page" "$$target"; fi || exit; \
	done

uninstall-man-pages: man/pages.stamp
	$(AM_V_at)cd man/pages && for page in */*; do rm -f "$(DESTDIR)$(mandir)/$$page"; done

clean-man-pages:
	rm -rf man/pages

dist-man-pages: man/pages.stamp
	test -d man/pages/man3
	cp -RP man/pages $(distdir)/man/prebuilt

install-data-local: install-man-pages
uninstall-local: uninstall-man-pages
clean-local: clean-man-pages
dist-hook: dist-man-pages
.PHONY: install-man-pages uninstall-man-pages clean-man-pages dist-man-pages
