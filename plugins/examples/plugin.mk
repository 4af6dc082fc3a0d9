# Builds each KIND-NAME.c here into a plugin. `make check` runs its KIND-NAME.test.

CFLAGS ?= -O2 -g -Wall -Wextra
PKG_CONFIG ?= pkg-config
plugindir ?= $(shell $(PKG_CONFIG) --variable=plugindir millrace)

plugins := $(patsubst %.c,%.so,$(wildcard source-*.c converter-*.c transform-*.c sink-*.c))

all: $(plugins)

# These are only warnings in older compilers, and each makes a plugin that crashes or cannot load.
errors := -Werror=implicit-function-declaration -Werror=int-conversion \
	-Werror=incompatible-pointer-types

%.so: %.c
	$(CC) $(CPPFLAGS) $(errors) $(CFLAGS) -shared -fPIC -fvisibility=hidden $(LDFLAGS) -o $@ $< \
		$$($(PKG_CONFIG) --cflags --libs millrace) $(LDLIBS)

check: $(plugins)
	for test in $(plugins:.so=.test); do sh $$test || exit; done

install: $(plugins)
	install -D -m 644 -t $(DESTDIR)$(plugindir) $(plugins)

clean:
	rm -f $(plugins)

.PHONY: all check install clean
