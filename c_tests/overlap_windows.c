/* A window keeps its keys for their whole time, wherever one call interrupts another or is killed. */
#include "overlap.h"

#include <pthread.h>

enum { ENTRIES = 20, SPAN = 10 };
static struct bloom filter;
static const uint64_t key = 1;
static uint64_t fresh, now;
static int is_timed, answers[2], was_absent;

static void add_key(void) { answers[0] = bloom_add(&filter, &key, sizeof key); }
static int has_key(struct bloom *in) { return holds_range(in, key, key + 1); }

/* Lets so many tenths of the window pass. */
static void pass(int tenths) {
  if (is_timed) CHECK(bloomx_advance_to(&filter, now += tenths) == 0);
  else add_range(&filter, fresh, fresh + tenths * ENTRIES / 10), fresh += tenths * ENTRIES / 10;
}

static void start(void) {
  bloom_free(&filter);
  CHECK(bloomx_init(&filter, &(struct bloomx_params){.kind = BLOOMX_WINDOW, .entries = ENTRIES, .error = 1e-6, .span = is_timed * SPAN}) == 0);
  fresh = 100, now = 0;
  pass(5);
}

static int tenths_in_pause;
static void pause_long(void) { was_absent = !has_key(&filter), pass(tenths_in_pause); }

static void a_paused_add_is_new_and_has_its_whole_time(int tenths) {
  start(), tenths_in_pause = tenths;
  OVERLAP(add_key, pause_long, answers[0] == 0 && (!was_absent || (pass(9), has_key(&filter))));
}

static void age_and_add_too(void) { pass(5), answers[1] = bloom_add(&filter, &key, sizeof key); }

static void one_of_two_adds_is_new(void) {
  start();
  OVERLAP(add_key, age_and_add_too, (!answers[0] || !answers[1]) && has_key(&filter));
}

static void renew_and_age(void) {
  for (int round = 0; round < tenths_in_pause / 5; round++) add_range(&filter, key, key + 1), pass(5);
}

static unsigned char stored[2048];
static void serialize(void) { CHECK(bloomx_serialize(&filter, stored, sizeof stored) <= (int64_t)sizeof stored); }
static void check_key(void) { answers[0] = has_key(&filter); }

static void readers_find_a_key_that_is_renewed(int tenths) {
  struct bloom view;
  start(), add_key(), pass(9), tenths_in_pause = tenths;
  OVERLAP(check_key, renew_and_age, answers[0]);
  OVERLAP(serialize, renew_and_age, bloomx_view(&view, stored, sizeof stored) == 0 && has_key(&view));
}

static void age(void) { is_timed ? (void)bloomx_advance_to(&filter, 15) : add_range(&filter, 50, 53); }
static void age_further_and_add(void) { now = 15, pass(tenths_in_pause), add_key(); }

static void a_late_clear_costs_no_key(int tenths) {
  start(), tenths_in_pause = tenths;
  OVERLAP(age, age_further_and_add, has_key(&filter) && (pass(8), has_key(&filter)));
}

/* The first call never goes on, as if it had been killed. */
static void take_over(void) {
  now = 15, pass(0);
  CHECK(has_key(&filter));
  add_range(&filter, 2, 3), pass(9);
  CHECK(holds_range(&filter, 2, 3));
  pass(11);
  CHECK(!has_key(&filter) && !holds_range(&filter, 2, 3));
  _exit(0);
}

static void a_kill_loses_no_key_and_leaves_none(void) {
  start(), add_key();
  OVERLAP(age, take_over, 0);
}

static void *idle(void *unused) { return unused; }

int main(void) {
  pthread_t thread;
  if (!can_overlap()) return 0;
  CHECK(pthread_create(&thread, NULL, idle, NULL) == 0 && pthread_join(thread, NULL) == 0);
  for (is_timed = 0; is_timed < 2; is_timed++) {
    const int pauses[] = {5, 9, 14, 25};
    for (size_t i = 0; i < COUNT(pauses); i++) {
      a_paused_add_is_new_and_has_its_whole_time(pauses[i]);
      readers_find_a_key_that_is_renewed(pauses[i]);
      a_late_clear_costs_no_key(pauses[i]);
    }
    one_of_two_adds_is_new();
    a_kill_loses_no_key_and_leaves_none();
  }
  return 0;
}
