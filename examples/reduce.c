/* Usage: mpirun -n RANKS reduce
 * Each rank has a share of the keys. A reduction merges their filters, and then every rank can ask for any key. */
#include "example.h"

#include <mpi.h>

enum { KEYS = 1000000 };
static size_t stored_len;

/* MPI's rule for combining two stored filters into the second. Both are verified on the way. */
static void merge_stored(void *theirs, void *ours, int *count, MPI_Datatype *type) {
  struct bloom view, merged;
  (void)type;
  for (size_t at = 0; at < *count * stored_len; at += stored_len) {
    MUST(bloomx_view(&view, (char *)theirs + at, stored_len));
    MUST(bloomx_deserialize(&merged, (char *)ours + at, stored_len));
    if (bloom_merge(&merged, &view)) fail("merge", "the ranks' filters differ");
    MUST(bloomx_serialize(&merged, (char *)ours + at, stored_len));
    bloom_free(&view), bloom_free(&merged);
  }
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  struct bloom filter;
  MUST(bloomx_init_blocked(&filter, KEYS, 0.01));
  for (uint64_t key = rank; key < KEYS; key += ranks) bloom_add(&filter, &key, sizeof key);
  stored_len = MUST(bloomx_serialize(&filter, NULL, 0));
  void *stored = resize(NULL, stored_len);
  MUST(bloomx_serialize(&filter, stored, stored_len));
  bloom_free(&filter);

  /* A type of its own keeps MPI from splitting a filter. */
  MPI_Datatype whole_filter;
  MPI_Op merge;
  MPI_Type_contiguous((int)stored_len, MPI_BYTE, &whole_filter);
  MPI_Type_commit(&whole_filter);
  MPI_Op_create(merge_stored, 1, &merge);
  MPI_Allreduce(MPI_IN_PLACE, stored, 1, whole_filter, merge, MPI_COMM_WORLD);

  MUST(bloomx_view(&filter, stored, stored_len));
  for (uint64_t key = 0; key < KEYS; key++)
    if (bloom_check(&filter, &key, sizeof key) != 1) fail("reduce", "a key is missing");
  printf("rank %d of %d has all %d keys\n", rank, ranks, KEYS);
  bloom_free(&filter);
  free(stored);
  return MPI_Finalize();
}
