# `make bench`: fetches and builds the peers, runs the harness and prints its tables.

BENCH := $(abspath $(BUILD)/bench)
# A folder that holds boost/bloom.hpp, and one that holds wyhash/wyhash.h and xxhash.h.
BOOST_INCLUDE ?= $(BENCH)/boost/include
HASH_INCLUDE ?= $(BENCH)/hashes/usr/include
DRIVER_FLAGS := -O3 $(WARNINGS) -fPIC -shared -Iinclude
DRIVER_HEADERS := benches/drivers/driver.h $(HEADERS)
BENCH_CARGO = $(CARGO) build --locked --release --manifest-path benches/Cargo.toml
RUST_DRIVER_SOURCES := $(SOURCES) benches/drivers/abi.rs $(wildcard benches/drivers/rust/src/*.rs)

QUICK_SECTIONS := grid,threaded
QUICK_ENTRIES := 3e4,7e5,2e7
QUICK_CONTENDERS := libbloom 2.0,classic,classic batch,blocked,blocked batch
# The quick run fetches no Boost, but takes one that is installed or that `make bench` has fetched.
HAS_BOOST = $(shell $(CXX) -std=c++20 -isystem $(BOOST_INCLUDE) -include boost/bloom.hpp -E -x c++ /dev/null >/dev/null 2>&1 && echo yes)
BUILD_BOOST = $(CXX) -std=c++20 $(DRIVER_FLAGS) -Wno-maybe-uninitialized -Wno-uninitialized -march=native -DNDEBUG \
  -isystem $(BOOST_INCLUDE) -isystem $(HASH_INCLUDE) benches/drivers/boost.cpp -o $(BENCH)/boost.so
QUICK_BOOST := ,Boost bulk 1x8,Boost bulk 1x16,Boost bulk 2x8

.PHONY: bench bench-quick bench-peers bench-docs

define run_harness
$(BENCH_CARGO) --target-dir $(BENCH)/default
$1 $(BENCH)/default/release/harness $(BENCH)
@cat $(BENCH)/results.md
endef

bench-quick: $(addprefix $(BENCH)/,shared.so static.so libbloom.so)
	$(if $(HAS_BOOST),$(BUILD_BOOST))
	$(call run_harness,SECTIONS=$(QUICK_SECTIONS) ENTRIES=$(QUICK_ENTRIES) ONLY='$(QUICK_CONTENDERS)$(if $(HAS_BOOST),$(QUICK_BOOST))')

# A peer that cannot be fetched or built does not stop the run; the report names it.
bench: $(addprefix $(BENCH)/,shared.so static.so rust.so lines.so)
	-$(MAKE) --keep-going bench-peers
	$(call run_harness)

bench-peers: $(addprefix $(BENCH)/,libbloom.so boost.so rust-native.so)

# Copies the last run into the docs.
bench-docs:
	sed -i '/^<!-- results -->$$/,/^<!-- end -->$$/{//!d}' docs/benchmarks.md
	sed -i '/^<!-- results -->$$/r $(BENCH)/results.md' docs/benchmarks.md
	cp $(addprefix $(BENCH)/,results.csv sizes.svg lengths.svg memory.svg loads.svg) docs/benchmarks

$(BENCH):
	mkdir -p $@

# Both libraries have one SONAME, so the loader would give both drivers the same one. Linking against
# an empty library that is named like the real one's path makes each driver ask for that path.
define link_to_path
$(CC) -shared -x c /dev/null -Wl,-soname,$(abspath $1) -o $@.stub
$(CC) $(DRIVER_FLAGS) $2 $< -Wl,--no-as-needed $@.stub -o $@
endef

$(BENCH)/shared.so: benches/drivers/c_api.c $(DRIVER_HEADERS) $(BUILD)/libbloom.so.2.0 | $(BENCH)
	$(call link_to_path,$(BUILD)/libbloom.so.2.0)

$(BENCH)/libbloom.so: benches/drivers/c_api.c $(DRIVER_HEADERS) $(LIBBLOOM) | $(BENCH)
	$(call link_to_path,$(LIBBLOOM),-DLIBBLOOM)

$(BENCH)/static.so: benches/drivers/c_api.c $(DRIVER_HEADERS) $(BUILD)/libbloom.a | $(BENCH)
	$(CC) $(DRIVER_FLAGS) $< $(BUILD)/libbloom.a -lm -Wl,--exclude-libs,ALL -o $@

$(BENCH)/lines.so: benches/drivers/lines.c $(DRIVER_HEADERS) | $(BENCH)
	$(CC) $(DRIVER_FLAGS) -fno-tree-vectorize $< -o $@

$(BENCH)/boost.so: benches/drivers/boost.cpp $(DRIVER_HEADERS) | $(BOOST_INCLUDE) $(HASH_INCLUDE) $(BENCH)
	$(BUILD_BOOST)

$(BENCH)/rust.so: $(RUST_DRIVER_SOURCES) | $(BENCH)
	$(BENCH_CARGO) --package rust-driver --target-dir $(BENCH)/default
	cp $(BENCH)/default/release/librust_driver.so $@

$(BENCH)/rust-native.so: $(RUST_DRIVER_SOURCES) | $(BENCH)
	RUSTFLAGS=-Ctarget-cpu=native $(BENCH_CARGO) --package rust-driver --target-dir $(BENCH)/native
	cp $(BENCH)/native/release/librust_driver.so $@

$(BENCH)/boost/include:
	micromamba create --yes --quiet --prefix $(BENCH)/boost --channel conda-forge libboost-headers=1.91

$(BENCH)/hashes/usr/include:
	scripts/unpack-debian $(BENCH)/hashes libwyhash-dev libxxhash-dev
