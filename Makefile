# `make` leaves the libraries in build/. docs/install.md lists the targets and the variables.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
BUILD ?= build

CARGO ?= cargo
INSTALL ?= install
# The compiler knows the binutils of its own target.
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
ifeq ($(origin LD),default)
LD = $(shell $(CC) -print-prog-name=ld)
endif
CFLAGS ?= -O2

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
SOURCES := Cargo.toml Cargo.lock build.rs $(shell find src -name '*.rs')
HEADERS := include/bloom.h include/bloom_ext.h
LIBRARIES := $(addprefix $(BUILD)/,libbloom.a libbloom.so.2.0 libbloom.so.2 libbloom.so)
# RUST_TARGET is set only to cross-compile.
CARGO_TARGET := $(if $(RUST_TARGET),--target $(RUST_TARGET))
RUST_ARCHIVE := $(BUILD)/cargo/$(RUST_TARGET:%=%/)release/libbloom.a
WARNINGS := -Wall -Wextra -Werror

.DELETE_ON_ERROR:
.PHONY: all clean example install uninstall dist

all: $(LIBRARIES)

# The crate type is given here, because listing it beside `rlib` in Cargo.toml would turn LTO off.
# Cargo's archive overrides the host's libm and clashes with other Rust libraries. So it is sealed:
# one object, with only the exports global. murmurhash2 is weak, so that a program's own one wins.
# The constructors of Rust's runtime go first, or they would keep all of that runtime linked.
$(BUILD)/bloom.o: $(SOURCES) packaging/exports.txt
	MAKEFLAGS= $(CARGO) rustc --locked --release --lib --no-default-features --features capi --crate-type staticlib --target-dir $(BUILD)/cargo $(CARGO_TARGET)
	$(OBJCOPY) -R .llvmbc -R .llvmcmd -R '.init_array*' $(RUST_ARCHIVE) $(BUILD)/unsealed.a
	$(LD) -r --gc-sections --force-group-allocation $$(sed 's/^/-u /' packaging/exports.txt) -o $@ $(BUILD)/unsealed.a
	rm $(BUILD)/unsealed.a
	$(OBJCOPY) --keep-global-symbols packaging/exports.txt --weaken-symbol murmurhash2 $@
	$(OBJCOPY) --strip-unneeded $@

$(BUILD)/libbloom.a: $(BUILD)/bloom.o
	rm -f $@
	$(AR) rcsD $@ $<

$(BUILD)/libbloom.so.2.0: $(BUILD)/bloom.o
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -static-libgcc -Wl,-soname,libbloom.so.2,--gc-sections,--as-needed,-z,defs,-z,relro,-z,now -o $@ $< -lm

$(BUILD)/libbloom.so.2 $(BUILD)/libbloom.so: $(BUILD)/libbloom.so.2.0
	ln -sf libbloom.so.2.0 $@

clean:
	rm -rf $(BUILD) target

# Examples

KEYS ?= $(BUILD)/blocklist.txt

example: $(BUILD)/examples/blocklist $(BUILD)/blocklist.txt
	@$< "$(KEYS)"

$(BUILD)/examples/%: examples/%.c examples/example.h $(HEADERS) $(BUILD)/libbloom.a
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) -Iinclude $(LDFLAGS) $< $(BUILD)/libbloom.a -lm -o $@

# A million distinct addresses: the step is odd, so none repeats.
$(BUILD)/blocklist.txt:
	@mkdir -p $(@D)
	awk 'BEGIN { for (i = 0; i < 1e6; i++) { n = (n + 2654435761) % 2^32; printf "%d.%d.%d.%d\n", n / 2^24, n / 2^16 % 256, n / 256 % 256, n % 256 } }' >$@

# Installing

# What libbloom.pc calls its prefix.
PC_PREFIX = $(PREFIX)
CMAKEDIR = $(LIBDIR)/cmake/libbloom
relative = $$(realpath --canonicalize-missing --no-symlinks --relative-to="$1" "$2")
FILL_IN = sed -e 's|@PREFIX@|$(PC_PREFIX)|' -e 's|@VERSION@|$(VERSION)|' \
	-e "s|@LIB@|$(call relative,$(PREFIX),$(LIBDIR))|" -e "s|@INCLUDE@|$(call relative,$(PREFIX),$(INCLUDEDIR))|" \
	-e "s|@INCLUDE_FROM_LIB@|$(call relative,$(LIBDIR),$(INCLUDEDIR))|"

install: all
	$(INSTALL) -d "$(DESTDIR)$(INCLUDEDIR)" "$(DESTDIR)$(LIBDIR)/pkgconfig" "$(DESTDIR)$(CMAKEDIR)" "$(DESTDIR)$(MANDIR)/man3"
	$(INSTALL) -m 644 $(HEADERS) "$(DESTDIR)$(INCLUDEDIR)"
	$(INSTALL) -m 644 $(BUILD)/libbloom.a "$(DESTDIR)$(LIBDIR)"
	$(INSTALL) -m 755 $(BUILD)/libbloom.so.2.0 "$(DESTDIR)$(LIBDIR)"
	ln -sf libbloom.so.2.0 "$(DESTDIR)$(LIBDIR)/libbloom.so.2"
	ln -sf libbloom.so.2.0 "$(DESTDIR)$(LIBDIR)/libbloom.so"
	$(INSTALL) -m 644 packaging/libbloom.3 "$(DESTDIR)$(MANDIR)/man3"
	$(INSTALL) -m 644 packaging/libbloom-targets.cmake packaging/libbloom-config-version.cmake "$(DESTDIR)$(CMAKEDIR)"
	$(FILL_IN) packaging/libbloom-config.cmake.in | $(INSTALL) -m 644 /dev/stdin "$(DESTDIR)$(CMAKEDIR)/libbloom-config.cmake"
	$(FILL_IN) packaging/libbloom.pc.in | $(INSTALL) -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/libbloom.pc"

uninstall:
	rm -f $(foreach file,$(notdir $(HEADERS)),"$(DESTDIR)$(INCLUDEDIR)/$(file)") "$(DESTDIR)$(MANDIR)/man3/libbloom.3"
	rm -f $(foreach file,$(notdir $(LIBRARIES)) pkgconfig/libbloom.pc,"$(DESTDIR)$(LIBDIR)/$(file)")
	rm -rf "$(DESTDIR)$(CMAKEDIR)"

DIST = libbloom-rs-$(VERSION)-$(shell $(CC) -dumpmachine)

# An installed tree that works wherever it is unpacked.
dist: all
	rm -rf $(BUILD)/$(DIST)
	$(MAKE) install DESTDIR=$(BUILD) PREFIX=/$(DIST) LIBDIR=/$(DIST)/lib INCLUDEDIR=/$(DIST)/include MANDIR=/$(DIST)/share/man 'PC_PREFIX=$$$${pcfiledir}/../..'
	$(INSTALL) -m 644 LICENSE $(BUILD)/$(DIST)
	tar -C $(BUILD) --owner=0 --group=0 -czf $(BUILD)/$(DIST).tar.gz $(DIST)

include tests/test.mk
# The published crate has no benchmark.
-include benches/bench.mk
