/* OpenHcoll's libhcoll interface: datatypes and reduction ops.
 *
 * Nearly every source file of MPICH includes this one, so it declares as little as it can. */
#ifndef OPENHCOLL_HCOLL_DTE_H
#define OPENHCOLL_HCOLL_DTE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* A datatype, passed by value. The hosts spell out the path through `rep`. */
typedef struct dte_data_representation_t {
  union {
    struct {
      union {
        struct {
          uint64_t in_line : 1;
          uint64_t packed_size : 16; /* in bits */
        } in_line;
        uint64_t pointer_to_handle;
      } data_handle;
    } in_line_rep;
  } rep;
  uint32_t id;         /* 0 for a type that has no mapping */
  uint32_t int_handle; /* of a derived type, where the host's handles are integers */
} dte_data_representation_t;
typedef dte_data_representation_t hcoll_datatype_t;

#define HCOLL_DTE_ID_DERIVED 0x44455256u

/* A host that sees a ZERO type runs the collective itself. MPICH also never frees a datatype whose
 * stored mapping is not ZERO. So a mapping that points at itself counts as ZERO, and the copies of
 * it that collectives are given do not. */
#define HCOL_DTE_IS_ZERO(type) \
  ((type).id == 0 || (type).rep.in_line_rep.data_handle.pointer_to_handle == (uintptr_t)&(type))
#define HCOL_DTE_IS_INLINE(type) ((type).id != HCOLL_DTE_ID_DERIVED)
/* MPICH would keep such a type from us, on the ranks that pass one. */
#define HCOL_DTE_IS_COMPLEX(type) ((void)(type), 0)

/* Open MPI keeps their addresses in tables of pointers to non-const. DTE_BYTE is signed, and
 * DTE_FLOAT128 is C's long double. A pair is laid out as a C struct. */
extern dte_data_representation_t DTE_ZERO, DTE_BYTE, DTE_INT16, DTE_INT32, DTE_INT64, DTE_INT128,
    DTE_UBYTE, DTE_UINT16, DTE_UINT32, DTE_UINT64, DTE_UINT128, DTE_FLOAT16, DTE_FLOAT32,
    DTE_FLOAT64, DTE_FLOAT96, DTE_FLOAT128, DTE_FLOAT32_COMPLEX, DTE_FLOAT64_COMPLEX,
    DTE_FLOAT128_COMPLEX, DTE_BOOL, DTE_WCHAR, DTE_FLOAT_INT, DTE_DOUBLE_INT, DTE_LONG_INT,
    DTE_SHORT_INT, DTE_LONG_DOUBLE_INT, DTE_2INT, DTE_2INT64, DTE_2FLOAT32, DTE_2FLOAT64;

/* Open MPI uses these only if they are macros. */
#define DTE_FLOAT16 DTE_FLOAT16
#define DTE_FLOAT32_COMPLEX DTE_FLOAT32_COMPLEX
#define DTE_FLOAT64_COMPLEX DTE_FLOAT64_COMPLEX
#define DTE_FLOAT128_COMPLEX DTE_FLOAT128_COMPLEX
#define DTE_BOOL DTE_BOOL
#define DTE_WCHAR DTE_WCHAR

typedef struct hcoll_dte_op_t {
  int id;
} hcoll_dte_op_t;
enum { HCOL_DTE_OP_NULL = 0 };

extern hcoll_dte_op_t hcoll_dte_op_null, hcoll_dte_op_max, hcoll_dte_op_min, hcoll_dte_op_sum,
    hcoll_dte_op_prod, hcoll_dte_op_land, hcoll_dte_op_band, hcoll_dte_op_lor, hcoll_dte_op_bor,
    hcoll_dte_op_lxor, hcoll_dte_op_bxor;

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* OPENHCOLL_HCOLL_DTE_H */
