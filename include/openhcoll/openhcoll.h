/* OpenHcoll: hierarchical collectives over shared memory and UCX.
 *
 * A host (an MPI, or any runtime with ranks) fills in an openhcoll_host, calls openhcoll_init on
 * every process, makes a context for each group of ranks, and describes each collective in an
 * openhcoll_collective.
 *
 * Structs that begin with struct_size grow at their end in later releases: zero them, then set
 * struct_size to their sizeof. Enumerators keep their values. */
#ifndef OPENHCOLL_OPENHCOLL_H
#define OPENHCOLL_OPENHCOLL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OPENHCOLL_API __attribute__((visibility("default")))

/* Every negative value is an error, and later releases may add some. */
typedef enum openhcoll_status {
  OPENHCOLL_OK = 0,
  /* Nothing was touched, and every rank gets this answer: the host runs the call itself. Only a
   * rank that passes OPENHCOLL_NO_RANK to a reduce, and so no op, may get another. */
  OPENHCOLL_DECLINED = 1,
  /* From openhcoll_test and openhcoll_peek: not finished yet. */
  OPENHCOLL_IN_PROGRESS = 2,
  /* Nothing was done. openhcoll_last_error names the argument. */
  OPENHCOLL_INVALID_ARGUMENT = -1,
  /* A peer sent more than this rank's buffer holds; the excess was dropped. */
  OPENHCOLL_TRUNCATED = -2,
  /* Only with HCOLL_CHECK: the ranks' arguments differ. All of them get this outcome, no buffer has
   * been written, and the difference has been printed. */
  OPENHCOLL_MISMATCH = -3
} openhcoll_status;

typedef enum openhcoll_kind {
  OPENHCOLL_BARRIER,
  OPENHCOLL_BCAST,
  OPENHCOLL_REDUCE,
  OPENHCOLL_ALLREDUCE,
  OPENHCOLL_GATHER,
  OPENHCOLL_GATHERV,
  OPENHCOLL_SCATTER,
  OPENHCOLL_SCATTERV,
  OPENHCOLL_ALLGATHER,
  OPENHCOLL_ALLGATHERV,
  OPENHCOLL_ALLTOALL,
  OPENHCOLL_ALLTOALLV,
  OPENHCOLL_ALLTOALLW,
  OPENHCOLL_REDUCE_SCATTER,
  OPENHCOLL_REDUCE_SCATTER_BLOCK,
  OPENHCOLL_SCAN,
  OPENHCOLL_EXSCAN,
  OPENHCOLL_NEIGHBOR_ALLGATHER,
  OPENHCOLL_NEIGHBOR_ALLGATHERV,
  OPENHCOLL_NEIGHBOR_ALLTOALL,
  OPENHCOLL_NEIGHBOR_ALLTOALLV,
  OPENHCOLL_NEIGHBOR_ALLTOALLW
} openhcoll_kind;

/* The kinds are numbered from 0, without gaps. A later release may have more. */
#define OPENHCOLL_KIND_COUNT (OPENHCOLL_NEIGHBOR_ALLTOALLW + 1)

typedef enum openhcoll_form {
  OPENHCOLL_BLOCKING,
  OPENHCOLL_NONBLOCKING,
  OPENHCOLL_PERSISTENT
} openhcoll_form;

typedef enum openhcoll_op {
  OPENHCOLL_SUM,
  OPENHCOLL_PROD,
  OPENHCOLL_MIN,
  OPENHCOLL_MAX,
  OPENHCOLL_LAND,
  OPENHCOLL_LOR,
  OPENHCOLL_LXOR,
  OPENHCOLL_BAND,
  OPENHCOLL_BOR,
  OPENHCOLL_BXOR,
  OPENHCOLL_MINLOC,
  OPENHCOLL_MAXLOC,
  /* Applied by the host's `reduce` callback. The second is applied in rank order. */
  OPENHCOLL_HOST_OP_COMMUTATIVE = 1000,
  OPENHCOLL_HOST_OP_ORDERED
} openhcoll_op;

/* What the built-in ops take an element to be. */
typedef enum openhcoll_element {
  OPENHCOLL_OPAQUE, /* can be moved, and reduced only by the host's ops */
  OPENHCOLL_INT8,
  OPENHCOLL_INT16,
  OPENHCOLL_INT32,
  OPENHCOLL_INT64,
  OPENHCOLL_UINT8,
  OPENHCOLL_UINT16,
  OPENHCOLL_UINT32,
  OPENHCOLL_UINT64,
  OPENHCOLL_FLOAT,
  OPENHCOLL_DOUBLE,
  OPENHCOLL_LONG_DOUBLE,
  OPENHCOLL_FLOAT128, /* IEEE binary128 */
  OPENHCOLL_FLOAT_COMPLEX,
  OPENHCOLL_DOUBLE_COMPLEX,
  OPENHCOLL_LONG_DOUBLE_COMPLEX,
  OPENHCOLL_FLOAT128_COMPLEX,
  /* A value and its location, for MINLOC and MAXLOC. Packed, they have no padding. */
  OPENHCOLL_INT16_INT32,
  OPENHCOLL_INT32_INT32,
  OPENHCOLL_INT64_INT32,
  OPENHCOLL_FLOAT_INT32,
  OPENHCOLL_DOUBLE_INT32,
  OPENHCOLL_LONG_DOUBLE_INT32,
  OPENHCOLL_FLOAT_FLOAT,
  OPENHCOLL_DOUBLE_DOUBLE,
  OPENHCOLL_FLOAT16, /* IEEE binary16 */
  OPENHCOLL_BFLOAT16
} openhcoll_element;

/* Where the bytes of an element lie, in the order in which they are packed. */
typedef struct openhcoll_typemap openhcoll_typemap;

/* How one element lies in memory. Element i of a buffer is at address + i * extent. */
typedef struct openhcoll_datatype {
  size_t struct_size;
  int64_t size;        /* bytes of data in one element */
  int64_t extent;      /* may be zero or negative */
  int64_t data_offset; /* from an element's address to its lowest byte */
  int64_t data_extent; /* from its lowest byte to just past its highest */
  int dense;           /* its bytes lie in order without a gap */
  openhcoll_element element;
  void* host_type; /* passed to the callbacks; must stay valid until the request is freed */
  /* From openhcoll_datatype_set_map, or null; must stay valid until the request is freed. The host
   * packs a type that is not dense and has no map, and a long message of it is packed whole. */
  const openhcoll_typemap* map;
} openhcoll_datatype;

/* One side of a collective. The arrays and types are read during the call that is given them, and
 * only the fields that the collective has a use for. */
typedef struct openhcoll_buffer {
  void* address;
  int64_t count;                          /* elements, per rank where there is a block for each */
  const openhcoll_datatype* type;         /* unless `types` is used */
  const int64_t* counts;                  /* per rank: the v and w forms, and reduce_scatter */
  const int64_t* displacements;           /* per rank, in bytes: the v and w forms */
  const openhcoll_datatype* const* types; /* per rank: alltoallw */
} openhcoll_buffer;

/* In place of a rank, as MPI_PROC_NULL and MPI_ROOT. */
enum { OPENHCOLL_NO_RANK = -1, OPENHCOLL_ROOT = -2 };

/* The ranks that this one receives a block from and sends one to, in the order of the blocks. They
 * may repeat, and may be this rank or OPENHCOLL_NO_RANK. Several blocks from one rank arrive in the
 * order in which it lists them. */
typedef struct openhcoll_neighbors {
  int source_count;
  int destination_count;
  const int* sources;
  const int* destinations;
  /* Both lists are pairs of a lower and an upper neighbour. What is sent to a lower one arrives as
   * from an upper one, also where one rank is both. */
  int cartesian;
} openhcoll_neighbors;

/* Any collective, with MPI's meaning. A side that MPI ignores on this rank is not read.
 * Bcast uses `receive` alone. Reductions take their count or counts and type from `receive` on
 * every rank, and only the address from `send`. On an intercommunicator, blocks and `root` count in
 * the remote group; in the root's own group, `root` is OPENHCOLL_ROOT or OPENHCOLL_NO_RANK. */
typedef struct openhcoll_collective {
  size_t struct_size;
  openhcoll_kind kind;
  int root;
  int in_place; /* as MPI_IN_PLACE: stands for `send`, or for `receive` at the root of a scatter */
  openhcoll_op op;
  void* host_op; /* passed to `reduce`; must stay valid until the request is freed */
  openhcoll_buffer send;
  openhcoll_buffer receive;
  const openhcoll_neighbors*
      neighbors; /* of a neighbourhood collective, whose blocks follow them */
} openhcoll_collective;

/* The host's own point-to-point, which carries the messages between nodes where UCX cannot. Each
 * function gets the host's `state`, and one thread at a time calls them. Messages with one tag from
 * one process arrive in order, and nothing else in the job can match them. A request is not null.
 */
typedef struct openhcoll_messages {
  size_t struct_size;
  /* These may also be called from openhcoll_progress. If not, only blocking collectives use them.
   */
  int callable_from_progress;
  int (*open)(void* state); /* collective over the world, as is `close` */
  void (*close)(void* state);
  /* A synchronous send completes only once its receive has been posted. */
  int (*send)(void* state, const void* data, int bytes, int process, int tag, int synchronous,
              void** request);
  /* Process -1 stands for any. The message may be shorter. */
  int (*receive)(void* state, void* data, int bytes, int process, int tag, void** request);
  /* Makes progress, and sets those that have completed to null. */
  int (*test)(void* state, int count, void** requests);
  void (*cancel)(void* state, void* receive_request);
} openhcoll_messages;

/* What the runtime needs from its host. `drives_runtime` and `on_by_default` are the same on all
 * processes. Callbacks run only inside calls that the host makes, on
 * the calling thread. Those that return int return 0 for success; a failure ends the job. */
typedef struct openhcoll_host {
  size_t struct_size;
  const char* name; /* shown as "adapter" in the statistics */
  void* state;      /* the first argument of every callback */
  void* world;      /* the host's handle for the group of all processes */
  int world_size;
  int world_rank;
  int concurrent;     /* several threads may be inside the runtime at once */
  int drives_runtime; /* the host calls openhcoll_progress whenever it waits; if not, a progress
                         thread keeps started collectives moving */
  int on_by_default;  /* take calls although HCOLL_ENABLE is not set */
  const char* veto; /* if not null, why this process cannot take part: the whole job is then off */

  /* Collective over `group`, and blocking. `bcast` sends from rank 0; on an intercommunicator,
   * from each group's rank 0 to the other group. */
  int (*allgather)(void* state, void* group, const void* mine, void* all, size_t bytes_each);
  int (*bcast)(void* state, void* group, void* data, size_t bytes);
  /* Local. Writes each member's world rank, or -1 for a process outside this world. Those of
   * an intercommunicator's remote group follow those of the local one. */
  int (*members)(void* state, void* group, int* world_ranks);

  /* Optional from here on. One pass of the host's own progress, called while the runtime waits. */
  void (*progress)(void* state);
  /* Whole elements to and from count * size bytes. Needed for types that are not dense and have no
   * map, or lie on a GPU. */
  int (*pack)(void* state, const void* address, int64_t count, void* host_type, void* packed);
  int (*unpack)(void* state, const void* packed, void* address, int64_t count, void* host_type);
  /* right[i] = left[i] op right[i], on elements in the type's own layout. Needed for host ops. */
  int (*reduce)(void* state, const void* left, void* right, int64_t count, void* host_type,
                void* host_op);
  /* Ends the job after the runtime has printed why. Without it, the process aborts. */
  void (*abort)(void* state);
  /* Local. Writes what the user calls `group`, for messages: a string of under `bytes` letters. */
  void (*name_group)(void* state, void* group, char* name, size_t bytes);
  /* Nonzero if the host's waits yield the core. Ours then do so too, without spinning first. */
  int yields_when_idle;
  /* Local. Nonzero if the host's own collectives take the memory of this GPU driver: "cuda", "hip"
   * or "ze". Long calls on such memory are then declined. It is null on all processes or on none.
   */
  int (*handles_memory)(void* state, const char* driver);
  /* Null on all processes or on none; must stay valid until openhcoll_finalize. */
  const openhcoll_messages* messages;
  /* Local. From now on the host calls `on_unmap` before any memory leaves the process, which lets
   * UCX keep its registrations. Null ends that. It may fail, and the job then goes on. */
  int (*watch_unmaps)(void* state, void (*on_unmap)(void* address, size_t bytes));
  /* Nonzero if the host calls openhcoll_end_declined_call. */
  int reports_declined_calls;
} openhcoll_host;

/* What tells the messages of one group from those of another. */
typedef struct openhcoll_identity {
  uint64_t high;
  uint64_t low;
} openhcoll_identity;

typedef struct openhcoll_group {
  size_t struct_size;
  void* handle; /* passed to the callbacks as `group`, at any time while the context lives */
  int size;
  int rank;
  /* The same on all members: from openhcoll_context_derive_identity; or {the host's own context
   * id, 0}, if no member has two live groups with one id; or null. With null, the members agree on
   * one in their first blocking or persistent call, and decline nonblocking calls until then. */
  const openhcoll_identity* identity;
  int remote_size; /* of an intercommunicator, whose `size` and `rank` are the local ones; else 0 */
} openhcoll_group;

typedef struct openhcoll_runtime openhcoll_runtime;
typedef struct openhcoll_context openhcoll_context;
typedef struct openhcoll_request openhcoll_request;
typedef struct openhcoll_declined_request openhcoll_declined_request;

/* What the program is doing with a request of the host's. */
typedef enum openhcoll_activity {
  OPENHCOLL_STARTING, /* a run of a persistent one */
  OPENHCOLL_POLLING,  /* a test, or a wait that another request could end */
  OPENHCOLL_WAITING
} openhcoll_activity;

OPENHCOLL_API const char* openhcoll_version(void);
/* Why this thread's last call answered OPENHCOLL_INVALID_ARGUMENT. */
OPENHCOLL_API const char* openhcoll_last_error(void);

/* For adapters that hook into an MPI, several of which may be loaded into one process. Nonzero if
 * the process's calls are this one's to take: it is the first to ask that HCOLL_ADAPTER allows. */
OPENHCOLL_API int openhcoll_claim_process(const char* adapter);
/* For tools: the runtime that this process started last, or null if it has been finalized. */
OPENHCOLL_API openhcoll_runtime* openhcoll_running(void);
/* The `name` that its host gave. */
OPENHCOLL_API const char* openhcoll_host_name(openhcoll_runtime* runtime);

/* Collective over the world. Reads the HCOLL_* variables, agrees on them and connects the
 * processes. Answers OPENHCOLL_DECLINED, with no runtime, if the job has it switched off. */
OPENHCOLL_API openhcoll_status openhcoll_init(const openhcoll_host* host,
                                              openhcoll_runtime** runtime);
/* Collective over the world. Reports the statistics and frees the runtime with every context that
 * is left. Requests must have been freed. */
OPENHCOLL_API void openhcoll_finalize(openhcoll_runtime* runtime);
/* Local. Writes this process's statistics and trace, for a host that is about to abort the job. */
OPENHCOLL_API void openhcoll_report_abort(openhcoll_runtime* runtime);
/* This process's statistics so far, as JSON. The text is valid until the next call. */
OPENHCOLL_API const char* openhcoll_statistics(openhcoll_runtime* runtime);
/* Moves started collectives on without waiting, and returns nonzero if anything happened. It may
 * be called from inside the host's callbacks, and never calls the host's `progress`. */
OPENHCOLL_API int openhcoll_progress(openhcoll_runtime* runtime);
/* For a host that polls several things in a loop: call it after each round that found nothing,
 * with the number of such rounds in a row. Pauses as the runtime's own waits do. */
OPENHCOLL_API void openhcoll_idle(openhcoll_runtime* runtime, uint64_t idle_rounds);
/* Counts, in the statistics, a call that the host did not offer to the runtime. */
OPENHCOLL_API void openhcoll_count_fallback(openhcoll_runtime* runtime, openhcoll_kind kind,
                                            openhcoll_form form, const char* reason);
/* How many calls this process has taken. A persistent one counts when prepared and at each start.
 */
OPENHCOLL_API uint64_t openhcoll_handled_calls(openhcoll_runtime* runtime);
/* How many of them began on the fast path. */
OPENHCOLL_API uint64_t openhcoll_fast_path_calls(openhcoll_runtime* runtime);
/* The job's nodes and ranks as a tree of text, valid until openhcoll_finalize. */
OPENHCOLL_API const char* openhcoll_describe_job(openhcoll_runtime* runtime);
/* The transports that UCX has chosen between nodes, such as "rc_mlx5" or "rc_verbs,tcp"; empty for
 * a job without UCX. It is the same on all processes, and valid until openhcoll_finalize. */
OPENHCOLL_API const char* openhcoll_network(openhcoll_runtime* runtime);
/* For tuners. From now on, algorithms are chosen by `tuning_text`, the contents of a tuning file,
 * in place of the variables and HCOLL_TUNING_FILE. Only its generic section counts. It is local:
 * all processes give the same text between the same two collectives, with every request freed and
 * no other thread inside. */
OPENHCOLL_API openhcoll_status openhcoll_replace_rules(openhcoll_runtime* runtime,
                                                       const char* tuning_text);

/* An empty typemap, or null if there is no memory. */
OPENHCOLL_API openhcoll_typemap* openhcoll_typemap_create(void);
/* Adds `count` copies of `inner`, the first at `displacement` from the element's address and the
 * others `stride` bytes apart. A null `inner` stands for one byte. Nothing more may be added to
 * `inner`, but it may be freed. */
OPENHCOLL_API openhcoll_status openhcoll_typemap_append(openhcoll_typemap* map,
                                                        int64_t displacement, int64_t count,
                                                        int64_t stride,
                                                        const openhcoll_typemap* inner);
/* Sets the type's `map` and `dense`. Answers OPENHCOLL_DECLINED, and changes nothing, unless the
 * map has the type's size and lies within its bounds. */
OPENHCOLL_API openhcoll_status openhcoll_datatype_set_map(openhcoll_datatype* type,
                                                          const openhcoll_typemap* map);
OPENHCOLL_API void openhcoll_typemap_free(openhcoll_typemap* map);

/* The world's context. It belongs to the runtime. */
OPENHCOLL_API openhcoll_context* openhcoll_world(openhcoll_runtime* runtime);
/* The next four are local: they send nothing and wait for nobody. */
OPENHCOLL_API openhcoll_status openhcoll_context_create(openhcoll_runtime* runtime,
                                                        const openhcoll_group* group,
                                                        openhcoll_context** context);
/* A new identity for a group made from `parent`. All of the parent's members call it equally often
 * and in the same order; disjoint groups may share the result. Answers OPENHCOLL_DECLINED
 * if the parent has no identity yet. */
OPENHCOLL_API openhcoll_status openhcoll_context_derive_identity(openhcoll_context* parent,
                                                                 openhcoll_identity* identity);
/* A context for the same ranks in the same order. It is called like the function above. */
OPENHCOLL_API openhcoll_status openhcoll_context_duplicate(openhcoll_context* parent, void* handle,
                                                           openhcoll_context** context);
/* The context's requests stay valid. */
OPENHCOLL_API void openhcoll_context_destroy(openhcoll_context* context);

/* Collective and blocking: agrees on an identity now, if the context has none. */
OPENHCOLL_API openhcoll_status openhcoll_context_identify(openhcoll_context* context);

/* All members make their run calls on a context in the same order, and likewise their start calls
 * and their prepare calls. The three are matched apart. */
OPENHCOLL_API openhcoll_status openhcoll_run(openhcoll_context* context,
                                             const openhcoll_collective* collective);
/* After openhcoll_run has declined a call and the host has run it. This lets the switches that time
 * calls see it. The two are collective like the call itself. */
OPENHCOLL_API void openhcoll_end_declined_call(openhcoll_context* context);
/* Starts a collective without waiting for any peer. */
OPENHCOLL_API openhcoll_status openhcoll_start(openhcoll_context* context,
                                               const openhcoll_collective* collective,
                                               openhcoll_request** request);
/* Makes a persistent request. Members may restart their prepared requests in any order. */
OPENHCOLL_API openhcoll_status openhcoll_prepare(openhcoll_context* context,
                                                 const openhcoll_collective* collective,
                                                 openhcoll_request** request);
OPENHCOLL_API openhcoll_status openhcoll_restart(openhcoll_request* request);
/* The collective's outcome, or OPENHCOLL_IN_PROGRESS. The result is in the buffer once one of these
 * has given the outcome. `peek` makes no progress; `test` first makes one pass of progress, the
 * host's included; `wait` goes on until there is an outcome. */
OPENHCOLL_API openhcoll_status openhcoll_peek(openhcoll_request* request);
OPENHCOLL_API openhcoll_status openhcoll_test(openhcoll_request* request);
OPENHCOLL_API openhcoll_status openhcoll_wait(openhcoll_request* request);
/* For a host with many requests, which would otherwise peek at each. Once the started request has
 * an outcome, openhcoll_take_finished returns `watcher`, one time. Until it has, the request must
 * not be watched again, restarted or freed. */
OPENHCOLL_API openhcoll_status openhcoll_watch(openhcoll_request* request, void* watcher);
/* Null if there is none. It makes no progress. */
OPENHCOLL_API void* openhcoll_take_finished(openhcoll_runtime* runtime);
/* Waits first, if the collective is still running. */
OPENHCOLL_API void openhcoll_request_free(openhcoll_request* request);

/* The rest is optional, and lets the switches that time calls see the host's own requests. This is
 * nonzero if one of them is on. */
OPENHCOLL_API int openhcoll_times_declined_calls(openhcoll_runtime* runtime);
/* After openhcoll_start or openhcoll_prepare has declined a call, and the host has made its own
 * request. Null if no switch watches that. */
OPENHCOLL_API openhcoll_declined_request* openhcoll_end_declined_start(openhcoll_context* context);
/* Before and after each call of the program's with that request. The call's time is shared evenly
 * among its `requests`. */
OPENHCOLL_API void openhcoll_declined_request_enter(openhcoll_declined_request* request,
                                                    openhcoll_activity activity);
OPENHCOLL_API void openhcoll_declined_request_leave(openhcoll_declined_request* request,
                                                    int is_complete, int requests);
OPENHCOLL_API void openhcoll_declined_request_free(openhcoll_declined_request* request);

#ifdef __cplusplus
}
#endif

#endif /* OPENHCOLL_OPENHCOLL_H */
