// Graphs are made of many small objects, which mimalloc makes and frees twice as fast as the system's allocator does.
// Only the programs replace `new`; the libraries leave that choice to whoever links them.

#include <mimalloc-new-delete.h>
