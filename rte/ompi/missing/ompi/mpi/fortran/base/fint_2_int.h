/* ompi/op/op.h includes a header of this name, which Debian's Open MPI does not install. The one
 * macro that it needs is used by code that we never call. */
#define OMPI_INT_2_FINT(value) (value)
