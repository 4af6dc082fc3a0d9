# What the plugins that speak HTTP share. It is linked into each of them, and never into the core.

noinst_LTLIBRARIES += web/libweb.la
LIBWEB = web/libweb.la
web_libweb_la_SOURCES = \
	web/options.c \
	web/options.h \
	web/proxy.c \
	web/proxy.h \
	web/transport.c \
	web/transport.h \
	web/url.c \
	web/url.h
web_libweb_la_CFLAGS = $(AM_CFLAGS) $(CURL_CFLAGS)
web_libweb_la_LIBADD = $(CURL_LIBS)

# The same, with a client for JSON services.
noinst_LTLIBRARIES += web/libweb-json.la
LIBWEB_JSON = web/libweb-json.la
WEB_JSON_CFLAGS = $(CURL_CFLAGS) $(JANSSON_CFLAGS)
web_libweb_json_la_SOURCES = \
	web/oauth.c \
	web/oauth.h \
	web/request.c \
	web/request.h
web_libweb_json_la_CFLAGS = $(AM_CFLAGS) $(WEB_JSON_CFLAGS)
web_libweb_json_la_LIBADD = $(LIBWEB) $(JANSSON_LIBS)
