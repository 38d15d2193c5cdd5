# Installing, archives, and the targets that automake calls in its SUBDIRS.

.PHONY: install uninstall dist source-dist distdir

CMAKEDIR = $(LIBDIR)/cmake/libbloom
SHAREDDIR = $(if $(IMPORT_LIBRARY),$(BINDIR),$(LIBDIR))

# A path as libbloom.pc has it: with its spaces escaped, and from the prefix on if it lies there.
escaped = $(subst $(space),\\ ,$1)
in_prefix = $(call escaped,$(subst |,,$(subst |$(PREFIX)/,$${prefix}/,|$1)))
PC_PREFIX = $(call escaped,$(PREFIX))

# $(call fill_in,TEMPLATE,FILE)
fill_in = sed $(foreach name,VERSION LIBDIR SHAREDDIR INCLUDEDIR PC_PREFIX PC_LIBDIR PC_INCLUDEDIR,-e 's|@$(name)@|$(subst &,\&,$($(name)))|') \
	packaging/$1 >"$(DESTDIR)$2" && chmod 644 "$(DESTDIR)$2"
PC_LIBDIR = $(call in_prefix,$(LIBDIR))
PC_INCLUDEDIR = $(call in_prefix,$(INCLUDEDIR))

install: all
	$(INSTALL) -d "$(DESTDIR)$(INCLUDEDIR)" "$(DESTDIR)$(SHAREDDIR)" "$(DESTDIR)$(LIBDIR)/pkgconfig" "$(DESTDIR)$(CMAKEDIR)" "$(DESTDIR)$(MANDIR)/man3"
	$(INSTALL) -m 644 $(HEADERS) "$(DESTDIR)$(INCLUDEDIR)"
	$(INSTALL) -m 644 $(foreach file,libbloom.a $(IMPORT_LIBRARY),"$(BUILD)/$(file)") "$(DESTDIR)$(LIBDIR)"
	$(INSTALL) -m 755 "$(BUILD)/$(SHARED)" "$(DESTDIR)$(SHAREDDIR)"
	$(foreach link,$(LINKS),ln -sf $(SHARED) "$(DESTDIR)$(LIBDIR)/$(link)" &&) true
	$(if $(INSTALL_NAME),$(INSTALL_NAME_TOOL) -id "$(INSTALL_NAME)" "$(DESTDIR)$(LIBDIR)/$(SHARED)")
	$(INSTALL) -m 644 packaging/libbloom.3 "$(DESTDIR)$(MANDIR)/man3"
	$(INSTALL) -m 644 packaging/libbloom-targets.cmake packaging/libbloom-config-version.cmake "$(DESTDIR)$(CMAKEDIR)"
	$(call fill_in,libbloom-config.cmake.in,$(CMAKEDIR)/libbloom-config.cmake)
	$(call fill_in,libbloom.pc.in,$(LIBDIR)/pkgconfig/libbloom.pc)

# On macOS a program looks for a library at the path that the library names.
INSTALL_NAME_TOOL ?= install_name_tool
INSTALL_NAME = $(if $(filter %.dylib,$(SHARED)),$(LIBDIR)/$(firstword $(LINKS)))

uninstall:
	rm -f $(foreach file,$(notdir $(HEADERS)),"$(DESTDIR)$(INCLUDEDIR)/$(file)") "$(DESTDIR)$(MANDIR)/man3/libbloom.3"
	rm -f $(foreach file,libbloom.a $(IMPORT_LIBRARY) $(LINKS) pkgconfig/libbloom.pc,"$(DESTDIR)$(LIBDIR)/$(file)") "$(DESTDIR)$(SHAREDDIR)/$(SHARED)"
	rm -rf "$(DESTDIR)$(CMAKEDIR)"

DIST = libbloom-rs-$(VERSION)-$(MACHINE)

# An installed tree that works wherever it is unpacked.
dist: all
	rm -rf "$(BUILD)/$(DIST)"
	$(MAKE) install DESTDIR="$(BUILD)" PREFIX=/$(DIST) LIBDIR=/$(DIST)/lib BINDIR=/$(DIST)/bin INCLUDEDIR=/$(DIST)/include \
	  MANDIR=/$(DIST)/share/man INSTALL_NAME= 'PC_PREFIX=$$$${pcfiledir}/../..'
	$(INSTALL) -m 644 LICENSE "$(BUILD)/$(DIST)"
	cd "$(BUILD)" && tar -czf $(DIST).tar.gz $(DIST)

# All that builds, checks and installs the C library, with its crates. automake sets `distdir`.
distdir:
	mkdir -p "$(distdir)/.cargo"
	tar -cf - --exclude target *.h *.md Cargo.toml CMakeLists.txt LICENSE Makefile build.rs meson.build c_tests docs/*.md examples include packaging src tests | \
	  tar -xf - -C "$(distdir)"
	MAKEFLAGS= $(CARGO) vendor --quiet --locked --respect-source-config --manifest-path packaging/c/Cargo.toml "$(distdir)/vendor" >/dev/null
	cp packaging/vendored-crates.toml "$(distdir)/.cargo/config.toml"

SOURCE_DIST = libbloom-rs-source-$(VERSION)

source-dist:
	rm -rf "$(BUILD)/$(SOURCE_DIST)"
	$(MAKE) distdir distdir="$(BUILD)/$(SOURCE_DIST)"
	cd "$(BUILD)" && tar -czf $(SOURCE_DIST).tar.gz $(SOURCE_DIST)

AS_CLEAN := distclean mostlyclean maintainer-clean
AS_INSTALL := install-exec install-data
NOTHING_TO_DO := installcheck installdirs tags ctags cscopelist $(foreach format,dvi html info pdf ps,$(format) install-$(format))
.PHONY: $(AS_CLEAN) $(AS_INSTALL) $(NOTHING_TO_DO)
$(AS_CLEAN): clean
$(AS_INSTALL): install
$(NOTHING_TO_DO):
