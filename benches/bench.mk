# `make bench`: fetches and builds the peers, runs the harness and prints its tables.

BENCH := $(abspath $(BUILD)/bench)
# A folder that holds boost/bloom.hpp, and one that holds wyhash/wyhash.h and xxhash.h.
BOOST_INCLUDE ?= $(BENCH)/boost/include
HASH_INCLUDE ?= $(BENCH)/hashes/usr/include
DRIVER_FLAGS := -O3 $(WARNINGS) -fPIC -shared -Iinclude
DRIVER_HEADERS := benches/drivers/driver.h $(HEADERS)
BENCH_CARGO = $(CARGO) build --locked --release --manifest-path benches/Cargo.toml
RUST_DRIVER_SOURCES := $(SOURCES) benches/drivers/abi.rs $(wildcard benches/drivers/rust/src/*.rs)

.PHONY: bench bench-docs

# A peer that cannot be fetched or built does not stop the run; the report names it.
bench: $(addprefix $(BENCH)/,shared.so static.so rust.so lines.so)
	-$(MAKE) --keep-going $(addprefix $(BENCH)/,libbloom.so boost.so rust-native.so)
	$(BENCH_CARGO) --target-dir $(BENCH)/default
	@echo "Running; $(BENCH)/progress.log shows how far it is."
	$(BENCH)/default/release/harness $(BENCH) >$(BENCH)/progress.log 2>&1 || { tail $(BENCH)/progress.log; false; }
	@cat $(BENCH)/results.md

# Copies the last run into the docs.
bench-docs:
	sed -i '/^<!-- results -->$$/q' docs/benchmarks.md
	cat $(BENCH)/results.md >>docs/benchmarks.md
	cp $(BENCH)/chart.svg docs/chart.svg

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
	$(CXX) -std=c++20 $(DRIVER_FLAGS) -Wno-maybe-uninitialized -Wno-uninitialized -march=native -DNDEBUG -isystem $(BOOST_INCLUDE) -isystem $(HASH_INCLUDE) $< -o $@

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
