/* No count is missed, lost or doubled, wherever one call on a counting filter interrupts another. */
#include "overlap.h"

#include <pthread.h>

static const struct bloomx_params TINY = {.kind = BLOOMX_COUNTING, .bits = 1024, .hashes = 16};
static struct bloom filter, other, only_key;
static const uint64_t key = 1000;
static int answer;

/* A filter of 62 cells and 16 spill slots, whose keys from 0 to before `crowd` come before `key`. */
static void start(int can_grow, uint64_t crowd) {
  static unsigned char memory[1024];
  bloom_free(&filter);
  CHECK((can_grow ? bloomx_init(&filter, &TINY) : bloomx_init_in(&filter, &TINY, memory, sizeof memory)) == 0);
  add_range(&filter, 0, crowd), add_range(&filter, key, key + 1);
}

static void add_key(void) { add_range(&filter, key, key + 1); }
static void remove_key(void) { CHECK(bloomx_remove(&filter, &key, sizeof key) == 1); }
static void check_key(void) { answer = bloom_check(&filter, &key, sizeof key); }
static void drop_the_crowd(void) { CHECK(bloomx_intersect(&filter, &only_key) == 0); }

static unsigned char stored[4096];
static void serialize(void) { CHECK(bloomx_serialize(&filter, stored, sizeof stored) <= (int64_t)sizeof stored); }

/* Adds until the count has reached another place, and then takes back as many. */
static void move_the_count(void) {
  for (int i = 0; i < 8; i++) add_key();
  for (int i = 0; i < 8; i++) remove_key();
}

static void crowd_in_and_move_the_count(void) { add_range(&filter, 2000, 2100), move_the_count(); }

static void a_count_that_moves_is_never_missed(int can_grow, uint64_t crowd, void (*move)(void)) {
  struct bloom view;
  start(can_grow, crowd);
  OVERLAP(check_key, move, answer == 1);
  OVERLAP(serialize, move, bloomx_view(&view, stored, sizeof stored) == 0 && holds_range(&view, key, key + 1));
}

static void a_check_that_is_paused_twice_finds_its_key(int is_flagged) {
  start(0, is_flagged ? 100 : 0);
  drop_the_crowd();
  later_interruption = drop_the_crowd;
  OVERLAP(check_key, crowd_in_and_move_the_count, answer == 1);
}

/* Adds keys from `first` on until one of them is anonymous, and returns their end. */
static uint64_t fill_past_the_room(uint64_t first) {
  struct bloomx_stats stats = {0};
  for (; stats.error < 1; first++) {
    add_range(&filter, first, first + 1);
    CHECK(bloomx_stats(&filter, &stats) == 0);
  }
  return first;
}

/* Leaves the key's add as the one anonymous add. */
static void start_just_past_the_room(int can_grow) {
  start(0, 0), remove_key();
  start(can_grow, fill_past_the_room(0) - 1);
}

static uint64_t refill_end;
static void reload_and_refill(void) { drop_the_crowd(), refill_end = fill_past_the_room(2000); }

static void a_paused_removal_takes_no_other_key(void) {
  start_just_past_the_room(0);
  OVERLAP(remove_key, reload_and_refill, holds_range(&filter, 2000, refill_end));
}

static void merge_from_filter(void) { CHECK(bloom_merge(&other, &filter) == 0); }

static void a_merge_beside_an_intersection_counts_once(int can_grow) {
  start_just_past_the_room(can_grow);
  CHECK(bloomx_init(&other, &TINY) == 0);
  OVERLAP(merge_from_filter, drop_the_crowd, bloomx_count(&other, &key, sizeof key) == 1);
  bloom_free(&other);
}

static void add_wide_crowd(void) { add_range(&filter, 2000, 2020); }

static void two_writers_never_share_a_slot(void) {
  bloom_free(&filter);
  CHECK(bloomx_init(&filter, &(struct bloomx_params){.kind = BLOOMX_COUNTING, .bits = 1024, .hashes = 64}) == 0);
  add_range(&filter, 0, 15);
  OVERLAP(add_key, add_wide_crowd, holds_range(&filter, 2000, 2020) && holds_range(&filter, key, key + 1));
  OVERLAP(remove_key, add_wide_crowd, holds_range(&filter, 2000, 2020) && bloom_check(&filter, &key, sizeof key) == 0);
}

/* The child's intersection never goes on, as if it had been killed. */
static void reload_instead(void) {
  struct bloomx_stats stats;
  add_range(&filter, 0, 100), drop_the_crowd();
  CHECK(bloomx_stats(&filter, &stats) == 0 && stats.error < 0.01 && holds_range(&filter, key, key + 1));
  _exit(0);
}

static void a_kill_in_an_intersection_leaves_no_harm(void) {
  start(0, 100);
  OVERLAP(drop_the_crowd, reload_instead, 0);
}

static void *idle(void *unused) { return unused; }

int main(void) {
  pthread_t thread;
  if (!can_overlap()) return 0;
  CHECK(pthread_create(&thread, NULL, idle, NULL) == 0 && pthread_join(thread, NULL) == 0);
  CHECK(bloomx_init(&only_key, &TINY) == 0);
  add_range(&only_key, key, key + 1);
  for (int can_grow = 0; can_grow < 2; can_grow++) {
    a_count_that_moves_is_never_missed(can_grow, 0, move_the_count);
    a_count_that_moves_is_never_missed(can_grow, 0, crowd_in_and_move_the_count);
    a_count_that_moves_is_never_missed(can_grow, 70, crowd_in_and_move_the_count);
    a_count_that_moves_is_never_missed(can_grow, 100, drop_the_crowd);
    a_merge_beside_an_intersection_counts_once(can_grow);
    a_check_that_is_paused_twice_finds_its_key(can_grow);
  }
  a_paused_removal_takes_no_other_key();
  two_writers_never_share_a_slot();
  a_kill_in_an_intersection_leaves_no_harm();
  return 0;
}
