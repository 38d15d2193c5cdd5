# The test targets. docs/testing.md says what each covers.

# The real libbloom 2.0.
LIBBLOOM ?= $(BUILD)/debian/libbloom.so.2.0
FUZZ_SECONDS ?= 600

CARGO_TEST = MAKEFLAGS= BLOOM_BUILD="$$(mkdir -p "$(BUILD)" && cd "$(BUILD)" && pwd)" $(CARGO) test --no-fail-fast --locked --features serde
ISA_FREE := $(addprefix --skip ,crash scarcity guest_saves live)
# These depend on the instruction set, and so run again on each lower one. The slowest do so only in test-repeats.
KERNEL_TESTS := --lib $(addprefix --test ,batch columns counting spill windows generations version1 formats sets threads c_programs) -- $(ISA_FREE) --skip overlap_
LOWER_ISAS := $(if $(findstring x86_64,$(MACHINE)),avx2) portable
# scarcity.c has its own malloc, the guests leave their filters to exit, and valgrind would slow
# crash.c until no kill hit a save.
VALGRIND := UNDER_VALGRIND=1 valgrind --quiet --error-exitcode=99 --leak-check=full --errors-for-leak-kinds=definite --fair-sched=yes

.PHONY: test test-repeats test-mpi test-instructions record-instructions test-differential test-long test-consumers test-shadowsocks headers lint fuzz

test: all
	$(CARGO_TEST)
	$(foreach isa,$(LOWER_ISAS),BLOOM_ISA=$(isa) $(CARGO_TEST) $(KERNEL_TESTS) &&) true

test-differential: all $(LIBBLOOM)
	LIBBLOOM=$(abspath $(LIBBLOOM)) $(CARGO_TEST) --test differential -- --ignored
	BLOOM_RUNNER="$(VALGRIND)" $(CARGO_TEST) --test c_programs -- --skip crash --skip scarcity --skip guest --skip live --skip no_system_call

test-instructions: all
	$(CARGO_TEST) --test instructions -- --ignored

record-instructions:
	BLOOM_RECORD=1 $(MAKE) test-instructions

# The C programs with all their repeats, on each instruction set. It is the part of test-long that CI runs.
test-repeats: all
	$(foreach isa,best $(LOWER_ISAS),BLOOM_LONG=1 BLOOM_ISA=$(isa) $(CARGO_TEST) --test c_programs $(if $(filter-out best,$(isa)),-- $(ISA_FREE)) &&) true

test-long: test-repeats
	$(CARGO_TEST) --release --test accuracy --test counting --test generations --test structured_keys --test sets --test storage -- --ignored --nocapture --test-threads 2

test-mpi: $(BUILD)/libbloom.a
	mpicc $(CFLAGS) $(WARNINGS) -Iinclude examples/reduce.c $< -lm -o $(BUILD)/reduce
	mpirun --allow-run-as-root --oversubscribe --mca btl self,vader -n 2 $(BUILD)/reduce

test-consumers: all
	$(CARGO_TEST) --test consumers -- --ignored

test-shadowsocks: all $(BUILD)/shadowsocks/usr/bin/ss-server
	SHADOWSOCKS=$(abspath $(BUILD)/shadowsocks) $(CARGO_TEST) --test shadowsocks -- --ignored

headers:
	BLOOM_WRITE_HEADERS=1 $(CARGO_TEST) --test headers

lint:
	set -e; for package in . benches fuzz; do (cd $$package; \
		$(CARGO) fmt --all --check; \
		$(CARGO) clippy --locked --workspace --all-targets --all-features -- --deny warnings); \
	done
	cd packaging/c && $(CARGO) fmt --check && $(CARGO) clippy --locked -- --deny warnings
	BLOOM_PLAIN_POSIX=1 $(CARGO) clippy --locked --features capi -- --deny warnings
	for features in std ""; do $(CARGO) clippy --locked --no-default-features --features "$$features" -- --deny warnings || exit; done
	RUSTDOCFLAGS=--deny=warnings $(CARGO) doc --locked --no-deps
	shellcheck .ci/run scripts/*
	! groff -man -ww -z packaging/libbloom.3 2>&1 | grep .

fuzz:
	set -e; for target in load deserialize view; do \
		mkdir -p fuzz/corpus/$$target; \
		RUSTC_BOOTSTRAP=1 $(CARGO) fuzz run -O -a $$target fuzz/corpus/$$target tests/data -- -max_total_time=$(FUZZ_SECONDS) -malloc_limit_mb=16; \
	done

$(BUILD)/debian/libbloom.so.2.0:
	scripts/unpack-debian $(BUILD)/debian libbloom2
	cp $(BUILD)/debian/usr/lib/*/libbloom.so.2.0 $@

$(BUILD)/shadowsocks/usr/bin/ss-server:
	scripts/unpack-debian --with-dependencies $(BUILD)/shadowsocks shadowsocks-libev
