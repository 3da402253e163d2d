/* Native Open MPI requests, so that its Wait and Test calls work without interposition. */
#include <string.h>

#include "rte/ompi/interface.h"

/* clang-format off: these come after ompi_config.h. */
#include "ompi/mca/coll/base/coll_base_util.h"
#include "rte/ompi/bridge.h"
/* clang-format on */

/* The MPI layer keeps datatypes and ops in the base part. */
typedef struct openhcoll_request_t {
  ompi_coll_base_nbc_request_t super;
  void* owner;
} openhcoll_request_t;

static OBJ_CLASS_INSTANCE(openhcoll_request_t, ompi_coll_base_nbc_request_t, NULL, NULL);

static void* owner_of(MPI_Request request) { return ((openhcoll_request_t*)request)->owner; }

static int start(size_t count, MPI_Request* requests) {
  for (size_t i = 0; i < count; ++i) {
    if (!REQUEST_COMPLETE(requests[i])) return MPI_ERR_REQUEST;
    const int error = on_request_start(owner_of(requests[i]));
    if (error != MPI_SUCCESS) return error;
  }
  return MPI_SUCCESS;
}

/* MPI forbids cancelling a collective, and freeing one that is running. */
static int cancel(MPI_Request request, int complete) {
  (void)request;
  (void)complete;
  return MPI_ERR_REQUEST;
}

static int free_request(MPI_Request* handle) {
  MPI_Request request = *handle;
  if (!REQUEST_COMPLETE(request)) return MPI_ERR_REQUEST;
  OMPI_REQUEST_FINI(request);
  *handle = MPI_REQUEST_NULL;
  on_request_free(owner_of(request));
  return MPI_SUCCESS;
}

MPI_Request request_new(void* owner) {
  openhcoll_request_t* request = OBJ_NEW(openhcoll_request_t);
  if (request == NULL) return NULL;
  request->owner = owner;
  return &request->super.super;
}

void* request_owner(MPI_Request request) {
  return request->req_free == free_request ? owner_of(request) : NULL;
}

void request_open(MPI_Request request, MPI_Comm comm, bool persistent) {
  OMPI_REQUEST_INIT(request, persistent);
  request->req_type = OMPI_REQUEST_COLL;
  request->req_status = ompi_status_empty;
  request->req_mpi_object.comm = comm;
  request->req_start = start;
  request->req_cancel = cancel;
  request->req_free = free_request;
  ompi_coll_base_nbc_request_t* base = (ompi_coll_base_nbc_request_t*)request;
  memset(&base->data, 0, sizeof base->data);
}

void request_activate(MPI_Request request) {
  request->req_complete = REQUEST_PENDING;
  request->req_state = OMPI_REQUEST_ACTIVE;
}

void request_complete(MPI_Request request, int error) {
  request->req_status.MPI_ERROR = error;
  /* Open MPI sets the flag without release ordering, and another thread may then read the result.
   */
  opal_atomic_wmb();
  ompi_request_complete(request, true);
}

MPI_Request request_that_is_complete(void) { return &ompi_request_empty; }

static int free_empty_request(MPI_Request* handle) {
  OMPI_REQUEST_FINI(*handle);
  OBJ_RELEASE(*handle);
  *handle = MPI_REQUEST_NULL;
  return MPI_SUCCESS;
}

/* Open MPI's own empty persistent request is too short for what its Fortran bindings store. */
int request_make_empty(MPI_Request* request, bool persistent) {
  *request = persistent ? request_new(NULL) : request_that_is_complete();
  if (*request == NULL) return MPI_ERR_NO_MEM;
  if (!persistent) return MPI_SUCCESS;
  request_open(*request, MPI_COMM_WORLD, true);
  (*request)->req_type = OMPI_REQUEST_NOOP;
  (*request)->req_free = free_empty_request;
  return MPI_SUCCESS;
}
