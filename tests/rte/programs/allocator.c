/* An allocator of the program's own, which knows no block but the C library's. */
#include <stddef.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the C library's names
 */
void* __libc_malloc(size_t bytes);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* block, size_t bytes);
void __libc_free(void* block);
/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming) */

void* malloc(size_t bytes) { return __libc_malloc(bytes); }
void* calloc(size_t count, size_t size) { return __libc_calloc(count, size); }
void* realloc(void* block, size_t bytes) { return __libc_realloc(block, bytes); }
void free(void* block) { __libc_free(block); }
