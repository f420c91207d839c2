SONAME = libshapes.so.2
LIBDIR = $(DESTDIR)/usr/lib/$(DEB_HOST_MULTIARCH)
CXXFLAGS ?= -O2 -g

$(SONAME): shapes.cpp shapes.h
	$(CXX) $(CPPFLAGS) $(CXXFLAGS) $(LDFLAGS) -shared -fPIC -Wl,-soname,$@ -o $@ $<

install: $(SONAME)
	install -D -m 644 -t $(LIBDIR) $(SONAME)
	ln -sf $(SONAME) $(LIBDIR)/libshapes.so
	install -D -m 644 -t $(DESTDIR)/usr/include shapes.h

clean:
	rm -f $(SONAME)
