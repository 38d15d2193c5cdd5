// Drives Boost.Bloom, inlined, with the type of the keys known at compile time.
#include <algorithm>
#include <array>
#include <boost/bloom.hpp>
#include <cstring>
#include <string_view>

#if __has_include(<wyhash/wyhash.h>) && __has_include(<xxhash.h>)
#include <wyhash/wyhash.h>
#define XXH_INLINE_ALL
#include <xxhash.h>
#else
#pragma message "Boost gets its default hash for strings, which is slower: install wyhash and xxHash for a fair race"
#define XXH3_64bits(data, len) boost::hash<std::string_view>()({static_cast<const char *>(data), len})
#define wyhash(data, len, seed, secret) XXH3_64bits(data, len)
#endif

#include "driver.h"

namespace {

// A key whose length is the same in each call, but not known when compiling.
struct Fixed : bloomx_key {};

// Integers get Boost's default, one multiplication. wyhash beat boost::hash on 16 and 32 bytes,
// and XXH3 beat both on URLs.
struct Hash {
  using is_transparent = void;
  using is_avalanching = std::true_type;
  size_t operator()(uint64_t key) const { return boost::bloom::detail::mulx64(key); }
  template <size_t N> size_t operator()(const std::array<char, N> &key) const { return wyhash(key.data(), N, 0, _wyp); }
  size_t operator()(const Fixed &key) const { return wyhash(key.data, key.len, 0, _wyp); }
  size_t operator()(const bloomx_key &key) const { return XXH3_64bits(key.data, key.len); }
};

struct AnyFilter {
  virtual ~AnyFilter() = default;
  virtual uint64_t bytes() const = 0;
  virtual int64_t run(operation what, const work &job) = 0;
};

template <size_t Rounds, size_t BitsPerBlock> struct Filter final : AnyFilter {
  boost::bloom::filter<uint64_t, Rounds, boost::bloom::fast_multiblock32<BitsPerBlock>, 0, Hash> filter;

  Filter(uint64_t entries, double error) : filter(entries, error) {}

  uint64_t bytes() const override { return filter.capacity() / 8; }

  template <class Key> [[gnu::flatten, gnu::noinline]] int64_t run_on(const void *keys, operation what, const work &job) {
    const Key *first = static_cast<const Key *>(keys), *last = first + job.count;
    int64_t present = 0;
    auto end_of_batch = [&] { return job.batch ? first + std::min<size_t>(job.batch, last - first) : last; };
    if (what == FILL || (what == ADD && job.batch)) {
      for (; first != last; first = end_of_batch()) filter.insert(first, end_of_batch());
    } else if (what == ADD) {
      for (; first != last; ++first) filter.insert(*first);
    } else if (what == CHECK_THEN_ADD) {
      for (; first != last; ++first)
        if (!filter.may_contain(*first)) filter.insert(*first);
    } else if (job.batch) {
      for (; first != last; first = end_of_batch())
        filter.may_contain(first, end_of_batch(), [&](const Key &, bool answer) { present += answer; });
    } else {
      for (; first != last; ++first) present += filter.may_contain(*first);
    }
    return present;
  }

  int64_t run(operation what, const work &job) override {
    if (what == RESET) return filter.clear(), 0;
    if (what != ADD && what != CHECK && what != FILL && what != CHECK_THEN_ADD) return -1;
    if (!job.packed) return run_on<bloomx_key>(job.list, what, job);
    switch (job.key_len) {
    case 4: return run_on<uint32_t>(job.packed, what, job);
    case 8: return run_on<uint64_t>(job.packed, what, job);
    case 16: return run_on<std::array<char, 16>>(job.packed, what, job);
    case 32: return run_on<std::array<char, 32>>(job.packed, what, job);
    default: return run_on<Fixed>(job.list, what, job);
    }
  }
};

} // namespace

void *driver_new(const char *variant, uint64_t entries, double error) {
  std::string_view layout = variant;
  AnyFilter *filter = nullptr;
  if (layout == "1x8") filter = new Filter<1, 8>(entries, error);
  // More bits a key pay only at small errors.
  if (layout == "1x16" && error < 1e-3) filter = new Filter<1, 16>(entries, error);
  if (layout == "2x8" && error < 1e-3) filter = new Filter<2, 8>(entries, error);
  return filter;
}

uint64_t driver_bytes(void *filter) { return static_cast<AnyFilter *>(filter)->bytes(); }

int64_t driver_run(void *filter, operation what, const work *job) { return static_cast<AnyFilter *>(filter)->run(what, *job); }

void driver_free(void *filter) { delete static_cast<AnyFilter *>(filter); }
