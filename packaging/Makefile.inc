# What turns the program into a service, and the recipes for packages.

dist_pkgdata_DATA = packaging/millrace.conf
EXTRA_DIST += debian packaging/Containerfile packaging/millrace.service.in packaging/millrace.spec

if SYSTEMD
systemdsystemunit_DATA = millrace.service millrace@.service
sysusersdir = $(prefix)/lib/sysusers.d
dist_sysusers_DATA = packaging/sysusers/millrace.conf
endif
CLEANFILES += millrace.service millrace@.service

# Both units come from one text. The second takes the port as its instance.
FILL_UNIT = sed -e 's|[@]bindir[@]|$(bindir)|' -e 's|[@]sysconfdir[@]|$(sysconfdir)|'
millrace.service: packaging/millrace.service.in Makefile
	$(AM_V_GEN)$(FILL_UNIT) -e 's|[@]port[@]|8083|g' -e 's|[@]suffix[@]||' \
		$(srcdir)/packaging/millrace.service.in >$@.new && mv $@.new $@
millrace@.service: packaging/millrace.service.in Makefile
	$(AM_V_GEN)$(FILL_UNIT) -e 's|[@]port[@]|%i|g' -e 's|[@]suffix[@]|-%i|' \
		$(srcdir)/packaging/millrace.service.in >$@.new && mv $@.new $@

# Builds a plugin from the installed files alone. Its test reads a file.
if WITH_FILE_SOURCE
installcheck-local:
	PATH="$(bindir):$$PATH" PKG_CONFIG_PATH="$(pkgconfigdir)" \
		$(SHELL) $(srcdir)/debian/tests/new-plugin
endif
