// Each error once: its Rust name, C name, code and text. `tests/headers.rs` includes this too.
errors! {
    NotReady, ENOTREADY, -1, "the filter is not initialised, or has been freed";
    Null, ENULL, -2, "a pointer is NULL, or a file name is empty";
    OutOfRange, ERANGE, -3, "entries, error, hashes or span are out of range, or a kind, flag or reserved field is unknown";
    BadLength, ELENGTH, -4, "the lengths overflow or do not fit each other";
    NoMemory, ENOMEM, -5, "out of memory";
    WrongKind, EKIND, -6, "this kind of filter cannot do that";
    ReadOnly, EREADONLY, -7, "the filter is read-only: a view or a mapped file";
    Mismatch, EMISMATCH, -8, "the filters differ in kind, size or seed";
    Underspecified, EUNDERSPECIFIED, -9, "too few parameters: give two of entries, error and bits, or bits and hashes";
    Contradiction, ECONTRADICTION, -10, "these bits and hashes cannot hold these entries at this error";
    Unreachable, EUNREACHABLE, -11, "this kind of filter cannot deliver so small an error for so many entries";
    TooLarge, ETOOLARGE, -12, "the array is past 2^50 bits or the address space, or a classic filter is past 2^32 - 1 entries";
    BufferTooSmall, ESPACE, -13, "the buffer is too small";
    Truncated, ETRUNCATED, -14, "the stored filter is cut short";
    Damaged, EDAMAGED, -15, "the stored filter is damaged: it fails its checksum, or its header is impossible";
    NotAFilter, ENOTFILTER, -16, "not a stored filter";
    ForeignPlatform, EPLATFORM, -17, "a libbloom file from a platform with another word size or byte order";
    UnknownVersion, EVERSION, -18, "the stored filter has a newer or unknown format version";
    System(i32), ESYSTEM, -19, "a system call failed: see errno";
}
