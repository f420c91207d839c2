SONAME = libdemo.so.2
LIBDIR = $(DESTDIR)/usr/lib/$(DEB_HOST_MULTIARCH)
CFLAGS ?= -O2 -g

$(SONAME): demo.c demo.h
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -Wl,-soname,$@ -o $@ $<

install: $(SONAME)
	install -D -m 644 -t $(LIBDIR) $(SONAME)
	ln -sf $(SONAME) $(LIBDIR)/libdemo.so
	install -D -m 644 -t $(DESTDIR)/usr/include demo.h

clean:
	rm -f $(SONAME)
