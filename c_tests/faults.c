/* libbloom's faults, which this library must not have. threads.c and crash.c cover the others. */
#include "check.h"

#include <math.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

static void impossible_sizes_are_refused(void) {
  struct bloom filter;
  CHECK(bloom_init2(&filter, 1000, 1e-77) == 1 && bloom_init2(&filter, 1000, 1e-300) == 1 && !filter.ready);
  CHECK(bloom_init2(&filter, 1000, 0.9999) == 1 && bloom_init2(&filter, 1000, NAN) == 1);
  CHECK(bloom_init(&filter, -1, 0.01) == 1);
  CHECK(bloom_init2(&filter, 1000, 1e-76) == 0 && filter.hashes == 253);
  bloom_free(&filter);
}

static void bad_arguments_get_the_error_code(uint32_t kind) {
  struct bloom filter = holding(kind, 1000, 0, 0);
  CHECK(bloom_init2(NULL, 1000, 0.01) == 1 && bloom_init(NULL, 1000, 0.01) == 1);
  CHECK(bloom_add(NULL, "key", 3) == -1 && bloom_check(NULL, "key", 3) == -1);
  CHECK(bloom_reset(NULL) == 1 && bloom_save(NULL, "file") == 1);
  CHECK(bloom_merge(NULL, &filter) == -1 && bloom_merge(&filter, NULL) == -1);
  bloom_free(NULL);
  bloom_print(NULL);
  CHECK(bloom_add(&filter, NULL, 8) == -1 && bloom_check(&filter, NULL, 8) == -1);
  CHECK(bloom_add(&filter, "key", -1) == -1 && bloom_check(&filter, "key", -1) == -1);
  bloom_free(&filter);
}

static void impossible_structs_get_the_error_code(void) {
  struct bloom filter = holding(BLOOMX_CLASSIC, 1000, 0, 0), broken[4] = {filter, filter, filter, filter};
  broken[0].bits = 0;
  broken[1].bits = 8 * filter.bytes + 1;
  broken[2].hashes = 0;
  broken[3].bf = NULL;
  for (size_t i = 0; i < COUNT(broken); i++)
    CHECK(bloom_add(&broken[i], "key", 3) == -1 && bloom_check(&broken[i], "key", 3) == -1 && bloom_save(&broken[i], "file") == 1);
  bloom_free(&filter);
}

static void saving_no_filter_leaves_the_file(uint32_t kind) {
  struct bloom filter = holding(kind, 1000, 0, 1000), zeroed = NULL_BLOOM_FILTER;
  CHECK(bloom_save(&filter, "file") == 0);
  bloom_free(&filter);
  CHECK(bloom_save(&filter, "file") == 1 && bloom_save(&zeroed, "file") == 1 && file_holds("file", 0, 1000));
}

static void equal_filters_give_equal_files(uint32_t kind) {
  struct bloom one = holding(kind, 1000, 0, 500), other = holding(kind, 1000, 0, 500), longer = holding(kind, 9000, 0, 0);
  CHECK(bloom_save(&one, "one") == 0);
  CHECK(bloom_save(&longer, "other") == 0 && bloom_save(&other, "other") == 0 && same_files("one", "other"));
  /* A second name forces a write in place. */
  CHECK(link("other", "link") == 0 && bloom_save(&longer, "link") == 0 && bloom_save(&other, "link") == 0);
  CHECK(same_files("one", "other") && unlink("link") == 0);
  bloom_free(&one), bloom_free(&other), bloom_free(&longer);
}

#ifndef _WIN32
static void a_pipe_works_both_ways(uint32_t kind) {
  struct bloom filter = holding(kind, 1000000, 0, 1000);
  CHECK(mkfifo("fifo", 0600) == 0);
  if (in_child()) _exit(bloom_save(&filter, "fifo"));
  CHECK(file_holds("fifo", 0, 1000) && unlink("fifo") == 0);
  wait_for_child();
  bloom_free(&filter);
}
#endif

/* Loads a file as libbloom would have written it, without a checksum, but with one field changed. */
static int load_with(size_t offset, uint64_t value, size_t size) {
  struct bloom filter = holding(BLOOMX_CLASSIC, 1000, 0, 1000);
  CHECK(bloom_save(&filter, "file") == 0);
  struct bytes file = read_file("file");
  memset(file.data + SEAL_AT, 0, 8);
  memcpy(file.data + SEAL_AT, &filter.bf, sizeof filter.bf);
  memcpy(file.data + offset, &value, size);
  write_file("file", file.data, file.len);
  free(file.data);
  bloom_free(&filter);
  int code = bloom_load(&filter, "file");
  CHECK(filter.ready == (code == 0));
  bloom_free(&filter);
  return code;
}

static void impossible_headers_are_refused(void) {
  CHECK(load_with(READY_AT, 1, 1) == 0 && load_with(READY_AT, 0x81, 1) == 0);
  CHECK(load_with(BITS_AT, 0, 8) == 12 && load_with(BITS_AT, 8 * 1199 + 1, 8) == 12 && load_with(BITS_AT, UINT64_MAX, 8) == 12);
  CHECK(load_with(HASHES_AT, 0, 1) == 12 && load_with(READY_AT, 0, 1) == 12);
  int too_long = sizeof(void *) < 8 ? 10 : 11;
  CHECK(load_with(BYTES_AT, 1ull << 40, 8) == too_long && load_with(BYTES_AT, UINT64_MAX, 8) == too_long);
  CHECK(load_with(BYTES_AT, (1ull << 32) + 1199, 8) == too_long);
}

/* Debian's 32-bit libbloom cuts the size of such an array to 32 bits. */
static void an_array_beyond_the_address_space_is_refused(void) {
  struct bloom filter;
  CHECK(bloom_init2(&filter, 3584718750u, 0.01) == 1 && !filter.ready);
  for (uint32_t kind = BLOOMX_BLOCKED; kind <= BLOOMX_CLASSIC; kind++)
    CHECK(bloomx_init(&filter, &(struct bloomx_params){.kind = kind, .bits = (1ull << 35) + 8192, .hashes = 16}) == BLOOMX_ETOOLARGE);
}

static void a_flipped_bit_is_refused(uint32_t kind) {
  struct bloom filter = holding(kind, 1000, 0, 1000);
  CHECK(bloom_save(&filter, "file") == 0);
  bloom_free(&filter);
  struct bytes file = read_file("file");
  file.data[600] ^= 4;
  write_file("file", file.data, file.len);
  CHECK(bloom_load(&filter, "file") == 12 && !filter.ready);
  free(file.data);
}

static void a_merge_needs_equal_bits_and_hashes(void) {
  struct bloom filter = holding(BLOOMX_CLASSIC, 1000, 0, 0), more_bits = filter, fewer_hashes = filter;
  more_bits.bits++;
  fewer_hashes.hashes--;
  CHECK(bloom_merge(&filter, &more_bits) == 1 && bloom_merge(&filter, &fewer_hashes) == 1);
  bloom_free(&filter);
}

#ifdef __linux__
static void a_replaced_file_keeps_its_attributes(void) {
  struct bloom filter = holding(BLOOMX_CLASSIC, 1000, 0, 0);
  char value[8] = {0};
  CHECK(bloom_save(&filter, "labelled") == 0);
  ino_t old = status_of("labelled").st_ino;
  if (setxattr("labelled", "user.note", "kept", 4, 0) != 0) {
    CHECK(errno == ENOTSUP);
    skipped("this file system has no extended attributes");
  } else {
    CHECK(bloom_save(&filter, "labelled") == 0 && status_of("labelled").st_ino != old);
    CHECK(getxattr("labelled", "user.note", value, sizeof value) == 4 && strcmp(value, "kept") == 0);
  }
  bloom_free(&filter);
}
#endif

int main(void) {
  impossible_sizes_are_refused();
  impossible_structs_get_the_error_code();
  impossible_headers_are_refused();
  a_merge_needs_equal_bits_and_hashes();
  if (sizeof(void *) < 8) an_array_beyond_the_address_space_is_refused();
#ifdef __linux__
  if (has_linux_extras()) a_replaced_file_keeps_its_attributes();
#endif
  EVERY_KIND(kind) {
    bad_arguments_get_the_error_code(kind);
    saving_no_filter_leaves_the_file(kind);
    equal_filters_give_equal_files(kind);
#ifndef _WIN32
    a_pipe_works_both_ways(kind);
#endif
    a_flipped_bit_is_refused(kind);
  }
  return 0;
}
