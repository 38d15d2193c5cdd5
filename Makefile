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
SOURCES := Cargo.toml Cargo.lock $(shell find src -name '*.rs')
HEADERS := include/bloom.h include/bloom_ext.h
LIBRARIES := $(addprefix $(BUILD)/,libbloom.a libbloom.so.2.0 libbloom.so.2 libbloom.so)
# RUST_TARGET is set only to cross-compile.
CARGO_TARGET := $(if $(RUST_TARGET),--target $(RUST_TARGET))
RUST_ARCHIVE := $(BUILD)/cargo/$(RUST_TARGET)/release/libbloom.a
WARNINGS := -Wall -Wextra -Werror
# The real libbloom 2.0, for the differential tests and the benchmark.
LIBBLOOM ?= $(BUILD)/debian/libbloom.so.2.0

.DELETE_ON_ERROR:
.PHONY: all clean

all: $(LIBRARIES)

# The crate type is given here, because listing it beside `rlib` in Cargo.toml would turn LTO off.
# Cargo's archive overrides the host's libm and clashes with other Rust libraries. So it is sealed:
# one object, with only the exports global. murmurhash2 is weak, so that a program's own one wins.
$(BUILD)/bloom.o: $(SOURCES) packaging/exports.txt
	$(CARGO) rustc --locked --release --lib --features capi --crate-type staticlib --target-dir $(BUILD)/cargo $(CARGO_TARGET)
	$(LD) -r --gc-sections --force-group-allocation $$(sed 's/^/-u /' packaging/exports.txt) -o $@ $(RUST_ARCHIVE)
	$(OBJCOPY) -R .llvmbc -R .llvmcmd -R '.init_array*' --keep-global-symbols packaging/exports.txt --weaken-symbol murmurhash2 $@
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

$(BUILD)/debian/libbloom.so.2.0:
	scripts/unpack-debian $(BUILD)/debian libbloom2
	cp $(BUILD)/debian/usr/lib/*/libbloom.so.2.0 $@

# The published crate has no benchmark.
-include benches/bench.mk
