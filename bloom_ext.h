/* For programs that vendor libbloom, whose header is at the top. */
#include "include/bloom_ext.h"
