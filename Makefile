# `make` leaves the libraries in build/. docs/install.md lists the targets and the variables.
# It keeps to GNU make 3.81, which macOS has, and to POSIX tools.

# The command line comes first, then the names of GNU, then the environment.
PREFIX := $(or $(prefix),$(PREFIX),/usr/local)
LIBDIR := $(or $(libdir),$(LIBDIR),$(PREFIX)/lib)
BINDIR := $(or $(bindir),$(BINDIR),$(PREFIX)/bin)
INCLUDEDIR := $(or $(includedir),$(INCLUDEDIR),$(PREFIX)/include)
MANDIR := $(or $(mandir),$(MANDIR),$(PREFIX)/share/man)
# Not from the environment, where other builds keep "debug" or "release" under this name.
BUILD = build

CARGO ?= cargo
RUSTC ?= rustc
INSTALL ?= install
CFLAGS ?= -O2
WARNINGS := -Wall -Wextra -Werror

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml | head -n 1)
OLDEST_RUST := $(shell sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
SOURCES := Cargo.toml build.rs $(addprefix packaging/c/,Cargo.toml Cargo.lock lib.rs) $(shell find src -name '*.rs')
HEADERS := include/bloom.h include/bloom_ext.h
# RUST_TARGET is set only to cross-compile.
CARGO_TARGET := $(if $(RUST_TARGET),--target $(RUST_TARGET))
MACHINE := $(or $(RUST_TARGET),$(shell $(CC) -dumpmachine))

# The shared library under libbloom's names, and the links to it.
ifneq ($(findstring apple,$(MACHINE)),)
SHARED := libbloom.2.0.dylib
LINKS := libbloom.2.dylib libbloom.dylib
SHARED_FLAGS = -dynamiclib -Wl,-install_name,@rpath/libbloom.2.dylib -Wl,-compatibility_version,2.0.0 -Wl,-current_version,2.0.0
SHARED_FLAGS += -Wl,-dead_strip -Wl,-headerpad_max_install_names
# Apple has no objcopy, but Rust comes with one.
OBJCOPY ?= "$(shell $(RUSTC) --print target-libdir)/../bin/rust-objcopy"
SYMBOL_PREFIX := _
else ifneq ($(findstring mingw,$(MACHINE))$(findstring windows,$(MACHINE)),)
SHARED := libbloom-2.dll
IMPORT_LIBRARY := libbloom.dll.a
SHARED_FLAGS = -shared -static-libgcc -Wl,--gc-sections -Xlinker --out-implib -Xlinker "$(BUILD)/$(IMPORT_LIBRARY)"
EXE := .exe
else
SHARED := libbloom.so.2.0
LINKS := libbloom.so.2 libbloom.so
SHARED_FLAGS = -shared -static-libgcc -Wl,-soname,libbloom.so.2,--gc-sections,--as-needed,-z,relro,-z,now
endif
# The compiler knows the binutils of its own target.
OBJCOPY ?= "$(shell $(CC) -print-prog-name=objcopy)"

# BUILD as rules must spell it. Recipes quote it instead.
space := $(subst ,, )
OUT := $(subst $(space),\ ,$(BUILD))
OBJECT = $(BUILD)/cargo/$(MACHINE).o

.DELETE_ON_ERROR:
.PHONY: all check clean example

all: $(OUT)/libbloom.a $(OUT)/$(SHARED) $(foreach link,$(LINKS),$(OUT)/$(link))

# Cargo's own archive would override the host's libm and clash with other Rust libraries. The object
# that link-time optimisation leaves has only the exports global. murmurhash2 is weak in the archive,
# so that a program's own one wins.
$(OUT)/bloom.o: $(SOURCES)
	@$(CARGO) --version 2>/dev/null | awk -F '[ .]' '{ found = $$2 * 1000 + $$3 } END { split("$(OLDEST_RUST)", least, "."); exit found < least[1] * 1000 + least[2] }' || \
	  { echo "libbloom-rs needs cargo $(OLDEST_RUST) or later. Install Rust from https://rustup.rs, or run 'rustup update'; or set CARGO." >&2; exit 1; }
	mkdir -p "$(BUILD)/cargo"
	MAKEFLAGS= $(CARGO) rustc --locked --release --manifest-path packaging/c/Cargo.toml --target-dir "$(BUILD)/cargo" $(CARGO_TARGET) \
	  -- --emit=obj="$$(cd "$(BUILD)/cargo" && pwd)/$(MACHINE).o"
	cp "$(OBJECT)" "$@"

$(OUT)/libbloom.a: $(OUT)/bloom.o
	$(OBJCOPY) --weaken-symbol $(SYMBOL_PREFIX)murmurhash2 "$<" "$(BUILD)/libbloom.o"
	rm -f "$@"
	$(AR) rcs "$@" "$(BUILD)/libbloom.o"

$(OUT)/$(SHARED): $(OUT)/bloom.o
	$(CC) $(CFLAGS) $(LDFLAGS) $(SHARED_FLAGS) -o "$@" "$<" -lm

$(foreach link,$(LINKS),$(OUT)/$(link)): $(OUT)/$(SHARED)
	ln -sf $(SHARED) "$@"

clean:
	rm -rf "$(BUILD)" target

# $(call program,SOURCE,NAME) links a program into the build folder.
program = $(CC) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) -Iinclude $(LDFLAGS) $1 "$(BUILD)/libbloom.a" -lm -o "$(BUILD)/$2$(EXE)"

# The tests that need no network, and take seconds.
check: $(OUT)/libbloom.a
	$(call program,c_tests/extensions.c,extensions)
	rm -rf "$(BUILD)/check" && mkdir "$(BUILD)/check"
	export BLOOM_DATA="$$PWD/tests/data" && cd "$(BUILD)/check" && ../extensions >output

KEYS ?= $(BUILD)/blocklist.txt

example: $(OUT)/examples/blocklist $(OUT)/blocklist.txt
	@"$<" "$(KEYS)"

$(foreach name,$(basename $(wildcard examples/*.c)),$(OUT)/$(name)): $(wildcard examples/*) $(HEADERS) $(OUT)/libbloom.a
	@mkdir -p "$(BUILD)/examples"
	$(call program,examples/$(lastword $(subst /, ,$@)).c,examples/$(lastword $(subst /, ,$@)))

# A million distinct addresses: the step is odd, so none repeats.
$(OUT)/blocklist.txt:
	@mkdir -p "$(BUILD)"
	awk 'BEGIN { for (i = 0; i < 1e6; i++) { n = (n + 2654435761) % 2^32; printf "%d.%d.%d.%d\n", n / 2^24, n / 2^16 % 256, n / 256 % 256, n % 256 } }' >"$@"

include packaging/install.mk

# Only for their own targets: an ordinary build must not meet the rules that download.
ifneq ($(filter test% bench% record-instructions headers lint fuzz,$(MAKECMDGOALS)),)
include tests/test.mk benches/bench.mk
endif
