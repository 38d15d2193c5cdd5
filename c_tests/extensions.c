/* bloom_ext.h, and its conventions. */
#include "check.h"

#include <limits.h>

/* Runs a call that must fail with `code` and leave `target` as it was. */
#define REFUSED(code, call)                                    \
  do {                                                         \
    struct bloom target, before;                               \
    memset(&target, 0xa5, sizeof target);                      \
    memcpy(&before, &target, sizeof target);                   \
    CHECK((call) == (code));                                   \
    CHECK(memcmp(&before, &target, sizeof target) == 0);       \
  } while (0)

static void every_code_has_its_own_text(void) {
  for (int code = BLOOMX_ESYSTEM; code <= 0; code++)
    for (int other = BLOOMX_ESYSTEM - 1; other < code; other++) CHECK(strcmp(bloomx_strerror(code), bloomx_strerror(other)) != 0);
  CHECK(strcmp(bloomx_strerror(INT_MIN), "unknown error code") == 0 && strchr(bloomx_version(), '.'));
}

static void planning(void) {
  struct bloomx_params params = {.kind = BLOOMX_CLASSIC, .entries = 1000000, .error = 0.01, .hashes = 3};
  CHECK(bloomx_plan(&params) == 0 && params.bits == 12364167 && params.hashes == 3);
  params.bits /= 2;
  CHECK(bloomx_plan(&params) == BLOOMX_ECONTRADICTION && params.bits == 12364167 / 2);

  REFUSED(BLOOMX_ERANGE, bloomx_init_blocked(&target, 0, 0.01));
  REFUSED(BLOOMX_ERANGE, bloomx_init_counting(&target, 10, 0));
  REFUSED(BLOOMX_EUNREACHABLE, bloomx_init_blocked(&target, 1000, 1e-40));
  REFUSED(BLOOMX_ETOOLARGE, bloomx_init_blocked(&target, UINT64_MAX, 0.01));
  REFUSED(BLOOMX_ENULL, bloomx_init(&target, NULL));
  REFUSED(BLOOMX_EUNDERSPECIFIED, bloomx_init(&target, &(struct bloomx_params){.entries = 10}));
  REFUSED(BLOOMX_ERANGE, bloomx_init(&target, &(struct bloomx_params){.kind = 5, .entries = 10, .error = 0.1}));
  REFUSED(BLOOMX_ERANGE, bloomx_init(&target, &(struct bloomx_params){.entries = 10, .error = 0.1, .flags = 4}));
  REFUSED(BLOOMX_ERANGE, bloomx_init(&target, &(struct bloomx_params){.entries = 10, .error = 0.1, .reserved = {0, 1}}));
  CHECK(bloomx_plan(NULL) == BLOOMX_ENULL && bloomx_init_blocked(NULL, 10, 0.1) == BLOOMX_ENULL);
}

static void entries_saturate_in_the_struct_only(void) {
  struct bloom filter;
  struct bloomx_stats stats;
  CHECK(bloomx_init(&filter, &(struct bloomx_params){.entries = 1ull << 32, .error = 0.999}) == 0);
  CHECK(filter.entries == UINT_MAX && bloomx_stats(&filter, &stats) == 0 && stats.entries == 1ull << 32);
  bloom_free(&filter);
}

static void a_seed_survives_a_file(uint32_t kind, uint32_t flags) {
  struct bloomx_params params = {.kind = kind, .entries = 50, .error = kind == BLOOMX_CLASSIC ? 0.01 : 1e-20, .flags = flags};
  struct bloom unseeded, filter, loaded;
  CHECK(bloomx_init(&unseeded, &params) == 0);
  params.seed = kind == BLOOMX_CLASSIC ? 0 : 42;
  CHECK(bloomx_plan(&params) == 0 && bloomx_init(&filter, &params) == 0);
  CHECK(filter.entries == 50 && filter.bits == params.bits && filter.hashes == params.hashes);
  CHECK(kind == BLOOMX_COUNTING ? filter.bytes > params.bits / 8 : filter.bytes == (params.bits + 7) / 8);
  add_range(&filter, 0, 50);
  CHECK(bloom_save(&filter, "file") == 0 && bloom_load(&loaded, "file") == 0 && holds_range(&loaded, 0, 50));
  CHECK(bloom_merge(&loaded, &filter) == 0 && bloom_merge(&loaded, &unseeded) == (params.seed != 0));
  bloom_print(&loaded);
  bloom_free(&unseeded), bloom_free(&filter), bloom_free(&loaded);
}

static void batches(uint32_t kind, size_t count) {
  struct bloom batched = holding(kind, 1000, 0, 0), looped = holding(kind, 1000, 0, 0);
  uint64_t keys[600];
  struct bloomx_key list[600];
  uint8_t answers[601];
  int64_t present = 0;
  for (size_t i = 0; i < count; i++) {
    keys[i] = i % 400;
    list[i] = (struct bloomx_key){i % 9 ? &keys[i] : NULL, i % 9};
  }
  answers[count] = 7;
  int64_t reported = bloomx_add_many(&batched, keys, 8, count, answers);
  for (size_t i = 0; i < count; present += answers[i++]) CHECK(answers[i] == bloom_add(&looped, &keys[i], 8));
  reported += bloomx_add_keys(&batched, list, count, answers);
  for (size_t i = 0; i < count; present += answers[i++]) CHECK(answers[i] == bloom_add(&looped, list[i].data, list[i].len));
  CHECK(reported == present && answers[count] == 7 && memcmp(batched.bf, looped.bf, looped.bytes) == 0);
  CHECK(bloomx_check_many(&batched, keys, 8, count, NULL) == (int64_t)count);
  CHECK(bloomx_check_keys(&batched, list, count, NULL) == (int64_t)count);
  CHECK(bloomx_check_many(&batched, NULL, 0, count, answers) == (int64_t)count);
  bloom_free(&batched), bloom_free(&looped);
}

static void a_bad_batch_changes_nothing(uint32_t kind) {
  struct bloom filter = holding(kind, 1000, 0, 0), freed = NULL_BLOOM_FILTER;
  struct bloomx_key null_last[] = {{"key", 3}, {NULL, 1}}, too_long[] = {{"key", 3}, {"key", SIZE_MAX}};
  CHECK(bloomx_add_many(&filter, NULL, 8, 0, NULL) == 0 && bloomx_check_keys(&filter, NULL, 0, NULL) == 0);
  CHECK(bloomx_add_many(&filter, "key", 3, SIZE_MAX / 2, NULL) == BLOOMX_ELENGTH);
  CHECK(bloomx_add_many(&filter, "key", 1, SIZE_MAX, NULL) == BLOOMX_ELENGTH);
  CHECK(bloomx_add_keys(&filter, null_last, SIZE_MAX / 8, NULL) == BLOOMX_ELENGTH);
  CHECK(bloomx_add_keys(&filter, too_long, 2, NULL) == BLOOMX_ELENGTH && bloomx_add_keys(&filter, null_last, 2, NULL) == BLOOMX_ENULL);
  CHECK(bloomx_add_many(&filter, NULL, 1, 1, NULL) == BLOOMX_ENULL && bloomx_check_many(NULL, "key", 3, 1, NULL) == BLOOMX_ENULL);
  CHECK(bloomx_check_many(&freed, "key", 3, 1, NULL) == BLOOMX_ENOTREADY && bloom_check(&filter, "key", 3) == 0);
  bloom_free(&filter);
}

static void contents(uint32_t kind) {
  struct bloom filter = holding(kind, 1000, 0, 600), other = holding(kind, 1000, 400, 1000), larger = holding(kind, 2000, 0, 0), copy;
  struct bloomx_stats stats;
  uint64_t key = 0;
  CHECK(bloomx_copy(&copy, &filter) == 0 && bloomx_copy(&copy, &copy) == 0 && copy.bf != filter.bf);
  REFUSED(BLOOMX_ENULL, bloomx_copy(&target, NULL));
  CHECK(bloomx_intersect(&filter, &larger) == BLOOMX_EMISMATCH && bloomx_intersect(&filter, &other) == 0);
  CHECK(holds_range(&filter, 400, 600) && holds_range(&copy, 0, 600) && bloomx_stats(&copy, NULL) == BLOOMX_ENULL);
  CHECK(bloomx_stats(&copy, &stats) == 0 && stats.kind == kind && stats.bytes == copy.bytes && stats.entries == 1000);
  CHECK(stats.keys > 570 && stats.keys < 630 && stats.error > 0 && stats.error < 0.01 && !stats.overfull && !stats.saturated);
  CHECK(bloomx_remove(&copy, &key, 8) == (kind == BLOOMX_COUNTING ? 1 : BLOOMX_EKIND));
  CHECK(bloomx_remove(&copy, &key, 8) == (kind == BLOOMX_COUNTING ? 0 : BLOOMX_EKIND));
  CHECK(bloomx_remove(&copy, NULL, 8) == BLOOMX_ENULL);
  bloom_free(&filter), bloom_free(&other), bloom_free(&larger), bloom_free(&copy);
}

static void assert_read_only(struct bloom *view, struct bloom *original) {
  struct bloom copy;
  CHECK(holds_range(view, 0, 1000) && bloom_save(view, "again") == 0 && same_files("file", "again"));
  CHECK(bloom_add(view, "key", 3) == -1 && bloom_reset(view) == 1 && bloom_merge(view, original) == -1);
  CHECK(bloomx_add_many(view, "key", 3, 1, NULL) == BLOOMX_EREADONLY && bloomx_remove(view, "key", 3) == BLOOMX_EREADONLY);
  CHECK(bloomx_set_single_writer(view, 1) == BLOOMX_EREADONLY && bloomx_set_single_writer(NULL, 1) == BLOOMX_ENULL);
  CHECK(bloomx_intersect(view, original) == BLOOMX_EREADONLY && bloomx_intersect(original, view) == 0);
  CHECK(bloomx_copy(&copy, view) == 0 && bloom_add(&copy, "key", 3) >= 0);
  bloom_free(&copy);
  bloom_free(view);
}

static void buffers_and_views(uint32_t kind) {
  struct bloom filter = holding(kind, 1000, 0, 1000), opened;
  int64_t len = bloomx_serialize(&filter, NULL, 0);
  unsigned char *block = calloc(len + 1, 1), *buffer = block + 1;
  CHECK(bloomx_serialize(&filter, buffer, len - 1) == len && buffer[0] == 0 && bloomx_serialize(&filter, NULL, len) == BLOOMX_ENULL);
  CHECK(bloomx_serialize(&filter, buffer, len) == len && bloom_save(&filter, "file") == 0);
  write_file("buffer", buffer, len);
  CHECK(same_files("file", "buffer"));

  CHECK(bloomx_deserialize(&opened, buffer, len) == 0 && holds_range(&opened, 0, 1000) && bloom_reset(&opened) == 0);
  bloom_free(&opened);
  CHECK(bloomx_view(&opened, buffer, len) == 0 && opened.bf == buffer + len - filter.bytes);
  assert_read_only(&opened, &filter);
  CHECK(bloomx_map(&opened, "file") == 0);
  assert_read_only(&opened, &filter);
  /* Only a file that is no longer mapped can be written in place. */
  CHECK(link("file", "link") == 0 && bloom_save(&filter, "link") == 0 && unlink("link") == 0);

  REFUSED(BLOOMX_ETRUNCATED, bloomx_deserialize(&target, buffer, len - 1));
  REFUSED(BLOOMX_ENOTFILTER, bloomx_view(&target, buffer + 1, len - 1));
  REFUSED(BLOOMX_ENULL, bloomx_view(&target, NULL, len));
  REFUSED(BLOOMX_ENULL, bloomx_map(&target, NULL));
  REFUSED(BLOOMX_ESYSTEM, bloomx_map(&target, "absent"));
  CHECK(errno == ENOENT);
  buffer[len - 1] ^= 1;
  REFUSED(BLOOMX_EDAMAGED, bloomx_view(&target, buffer, len));
  free(block);
  bloom_free(&filter);
}

/* Each has the keys of lengths 0 to 149. */
static void version_1_still_works(const char *name) {
  char path[4096];
  struct bloom loaded, mapped;
  struct bloomx_stats stats;
  snprintf(path, sizeof path, "%s/%s.bloom", getenv("BLOOM_DATA"), name);
  CHECK(bloom_load(&loaded, path) == 0 && bloomx_map(&mapped, path) == 0 && bloom_check(&mapped, "\1\2\3", 3) == 1);
  CHECK(bloom_save(&loaded, "file") == 0 && same_files("file", path) && bloomx_stats(&mapped, &stats) == 0);
  CHECK(bloom_reset(&loaded) == 0 && bloom_add(&loaded, "key", 3) == 0 && bloom_merge(&loaded, &mapped) == 0);
  CHECK(bloom_check(&loaded, "key", 3) == 1 && bloom_check(&loaded, "\1\2\3", 3) == 1);
  CHECK(bloomx_remove(&loaded, "key", 3) == (stats.kind == BLOOMX_COUNTING ? 1 : BLOOMX_EKIND));
  bloom_free(&loaded), bloom_free(&mapped);
}

static void one_key_against_many(void) {
  enum { FILTERS = 60 };
  struct bloom filters[FILTERS], freed = NULL_BLOOM_FILTER;
  const struct bloom *list[FILTERS + 1];
  uint8_t answers[FILTERS + 1] = {7};
  static unsigned char stored[9000];
  for (int i = 0; i < FILTERS; i++) {
    uint32_t kind = i % 2 && i > 30 ? i % 5 : BLOOMX_BLOCKED;
    struct bloomx_params params = {.kind = kind, .entries = 100 + i, .error = i % 17 == 5 && !kind ? 1e-20 : i / 10 % 2 ? 1e-5 : 0.1, .seed = kind ? 0 : i / 7 % 2};
    CHECK(bloomx_init(&filters[i], &params) == 0);
    add_range(&filters[i], i, i + 100);
    list[i] = &filters[i];
  }
  CHECK(bloomx_serialize(&filters[2], stored + 1, sizeof stored - 1) > 0);
  bloom_free(&filters[2]);
  CHECK(bloomx_view(&filters[2], stored + 1, sizeof stored - 1) == 0);
  list[FILTERS] = &freed;
  CHECK(bloomx_check_each(list, FILTERS + 1, "key", 3, answers) == BLOOMX_ENOTREADY && answers[0] == 7);
  CHECK(bloomx_check_each(NULL, 1, "key", 3, NULL) == BLOOMX_ENULL && bloomx_check_each(NULL, 0, "key", 3, NULL) == 0);
  for (uint64_t key = 0; key < 500; key++) {
    int64_t present = bloomx_check_each(list, FILTERS, &key, sizeof key, answers);
    for (int i = 0; i < FILTERS; present -= answers[i++]) CHECK(answers[i] == bloom_check(&filters[i], &key, sizeof key));
    CHECK(present == 0);
  }

  /* A long list goes in parts. A bad filter in any of them leaves all answers alone. */
  static const struct bloom *long_list[10000];
  static uint8_t long_answers[COUNT(long_list)];
  struct bloom no_array = filters[0];
  uint64_t key = 120;
  no_array.bf = NULL;
  for (size_t i = 0; i < COUNT(long_list); i++) long_list[i] = list[i % FILTERS], long_answers[i] = 7;
  for (size_t place = 3, round = 0; place < COUNT(long_list); place += 1666, round++) {
    long_list[place] = (const struct bloom *[]){NULL, &freed, &no_array}[round % 3];
    CHECK(bloomx_check_each(long_list, COUNT(long_list), &key, sizeof key, long_answers) == (round % 3 ? BLOOMX_ENOTREADY : BLOOMX_ENULL));
    CHECK(!memchr(long_answers, 0, sizeof long_answers) && !memchr(long_answers, 1, sizeof long_answers));
    long_list[place] = list[0];
  }
  int64_t present = bloomx_check_each(long_list, COUNT(long_list), &key, sizeof key, long_answers);
  CHECK(present > 0 && present == bloomx_check_each(long_list, COUNT(long_list), &key, sizeof key, NULL));
  for (size_t i = 0; i < COUNT(long_list); present -= long_answers[i++]) CHECK(long_answers[i] == bloom_check((struct bloom *)long_list[i], &key, sizeof key));
  CHECK(present == 0);
  for (int i = 0; i < FILTERS; i++) bloom_free(&filters[i]);
}

static void a_copy_of_the_struct_survives_growth(void) {
  struct bloom filter = holding(BLOOMX_GROWING, 1, 0, 0), copy = filter;
  struct bloomx_stats stats;
  add_range(&filter, 0, 100000);
  CHECK(holds_range(&copy, 0, 100000) && bloomx_stats(&copy, &stats) == 0 && stats.kind == BLOOMX_GROWING && stats.bytes > 50 * copy.bytes);
  CHECK(bloom_merge(&filter, &copy) == 1 && bloomx_advance(&copy) == BLOOMX_EKIND && bloom_save(&copy, "file") == 0 && file_holds("file", 0, 100000));
  bloom_free(&copy);
}

static void in_the_callers_memory(uint32_t kind) {
  struct bloomx_params params = {.kind = kind, .entries = 1000, .error = 0.01};
  struct bloom filter;
  int64_t size = bloomx_memory_needed(&params);
  unsigned char *block = malloc(size + 1);
  REFUSED(BLOOMX_ESPACE, bloomx_init_in(&target, &params, block + 1, size - 1));
  REFUSED(BLOOMX_ENULL, bloomx_init_in(&target, &params, NULL, size));
  CHECK(bloomx_init_in(&filter, &params, block + 1, size) == 0 && filter.bf > block && filter.bf + filter.bytes <= block + 1 + size);
  CHECK(bloom_check(&filter, "key", 3) == 0);
  add_range(&filter, 0, 1000);
  CHECK(bloom_save(&filter, "file") == 0 && file_holds("file", 0, 1000));
  bloom_free(&filter);
  free(block);
}

#if BLOOMX_VERSION_NUMBER < 300
#error "the version macros are missing"
#endif

static void columns_and_const_checks(void) {
  struct bloom filter = holding(BLOOMX_BLOCKED, 1000, 0, 0), unready = NULL_BLOOM_FILTER;
  const int32_t rising[] = {0, 3, 8}, falling[] = {0, 3, 2};
  struct bloomx_column column = {.data = "adagrace", .size = 8, .count = 2, .offsets = falling, .offset_len = 4};
  CHECK(bloomx_add_column(&filter, &column, NULL) == BLOOMX_ELENGTH && bloomx_check(&filter, "ada", 3) == 0);
  column.offsets = rising;
  CHECK(bloomx_add_column(&filter, &column, NULL) == 0 && bloomx_check(&filter, "grace", 5) == 1);
  CHECK(bloomx_check_column(&filter, &(struct bloomx_column){.data = "canada", .size = 6, .count = 4, .key_len = 3, .stride = 1}, NULL) == 1);
  column.offset_len = 2;
  CHECK(bloomx_check_column(&filter, &column, NULL) == BLOOMX_ELENGTH && bloomx_check_column(&filter, NULL, NULL) == BLOOMX_ENULL);
  CHECK(bloomx_check(&unready, "", 0) == BLOOMX_ENOTREADY && bloomx_check(&filter, NULL, 1) == BLOOMX_ENULL && bloomx_check(&filter, NULL, 0) == 0);
  bloom_free(&filter);
}

static void the_struct_keeps_the_first_size(uint32_t kind) {
  struct bloom grown = holding(kind, 1000, 0, 20000), loaded;
  CHECK(bloom_save(&grown, "file") == 0 && bloom_load(&loaded, "file") == 0 && (uint64_t)status_of("file").st_size > 4 * grown.bytes);
  CHECK(loaded.bytes == grown.bytes && loaded.bits == grown.bits && loaded.bpe == grown.bpe);
  bloom_free(&grown), bloom_free(&loaded);
}

int main(void) {
  columns_and_const_checks();
  the_struct_keeps_the_first_size(BLOOMX_GROWING), the_struct_keeps_the_first_size(BLOOMX_COUNTING);
  every_code_has_its_own_text();
  planning();
  version_1_still_works("blocked-wide"), version_1_still_works("counting");
  entries_saturate_in_the_struct_only();
  one_key_against_many();
  a_copy_of_the_struct_survives_growth();
  EVERY_KIND(kind) {
    for (size_t count = 0; count <= 600; count += count < 20 ? 1 : 145) batches(kind, count);
    a_bad_batch_changes_nothing(kind);
  }
  EACH_KIND(kind) {
    a_seed_survives_a_file(kind, 0);
    a_seed_survives_a_file(kind, BLOOMX_SINGLE_WRITER);
    contents(kind);
    buffers_and_views(kind);
    in_the_callers_memory(kind);
  }
  return 0;
}
