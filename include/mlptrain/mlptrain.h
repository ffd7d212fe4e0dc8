/* The C interface of libmlptrain. All matrices are stored row after row, one sample to a row.
 *
 * The library never prints, exits, starts or ends MPI, or installs a signal handler, and it leaves
 * the floating-point mode as it was. Any number of threads may use one net at once. */
#pragma once

#include <stddef.h>

#include "mlptrain/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What the functions that return an int return: the exit codes of the program. */
enum {
  MLPTRAIN_OK = 0,
  MLPTRAIN_FAILED = 1,
  MLPTRAIN_BAD_INPUT = 2,
  MLPTRAIN_STOPPED = 75 /* Training was stopped early. There is a net all the same. */
};

MLPTRAIN_PUBLIC const char* mlptrain_version(void);
/* The message of this thread's last failure. */
MLPTRAIN_PUBLIC const char* mlptrain_error(void);

typedef struct MlptrainNet MlptrainNet;

typedef struct MlptrainArray {
  const double* values;
  size_t rows;
  size_t columns;
} MlptrainArray;

typedef struct MlptrainFloatArray {
  const float* values;
  size_t rows;
  size_t columns;
} MlptrainFloatArray;

typedef struct MlptrainProgress {
  size_t step;
  size_t steps;
  double learning_rate; /* NaN for an optimizer that has none. */
  double train_loss;
  double validation_loss; /* The latest, or NaN. */
} MlptrainProgress;

/* Start from MLPTRAIN_OPTIONS, and set what you need. Later releases may add fields at the end. */
typedef struct MlptrainOptions {
  size_t size;
  /* A config in TOML, without data.file. It knows the two arrays as "x" and "y", unless their
   * columns have names. */
  const char* config;
  /* Unless it is null, the run is kept there and resumed from there, as with --output. */
  const char* folder;
  /* The address of an MPI_Comm, all of whose ranks make the call. Null for this process alone. */
  const void* communicator;
  /* Called on rank 0 at each validation, and about ten times a second. Returns 0 to go on. */
  int (*progress)(const MlptrainProgress* progress, void* context);
  void* context;
  /* One for each column of x and of y, or null. */
  const char* const* input_names;
  const char* const* target_names;
  /* What each of this rank's rows counts for, or null. */
  const double* weights;
  /* Unless it is null, training goes on from its weights and scaling, and takes its shape. */
  const MlptrainNet* start;
  /* In place of `communicator`: the address of a Fortran program's handle. */
  const int* fortran_communicator;
} MlptrainOptions;

#define MLPTRAIN_OPTIONS \
  { sizeof(MlptrainOptions), NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL }

/* Trains on the rows of all ranks, in the order of the ranks. Every rank gets the net, or the same
 * failure. `options` may be null. */
MLPTRAIN_PUBLIC int mlptrain_fit(MlptrainArray x, MlptrainArray y, const MlptrainOptions* options,
                                 MlptrainNet** net);
/* The same, but it searches every key that the config leaves open, as `mlptrain tune` does. The
 * config's tune.trials or tune.time gives the size. */
MLPTRAIN_PUBLIC int mlptrain_tune(MlptrainArray x, MlptrainArray y, const MlptrainOptions* options,
                                  MlptrainNet** net);
/* Both of these for float32 arrays. */
MLPTRAIN_PUBLIC int mlptrain_fit_float(MlptrainFloatArray x, MlptrainFloatArray y,
                                       const MlptrainOptions* options, MlptrainNet** net);
MLPTRAIN_PUBLIC int mlptrain_tune_float(MlptrainFloatArray x, MlptrainFloatArray y,
                                        const MlptrainOptions* options, MlptrainNet** net);
/* How its training ended, as summary.json with a list of any "warnings". Empty for a loaded net. */
MLPTRAIN_PUBLIC const char* mlptrain_summary(const MlptrainNet* net);

MLPTRAIN_PUBLIC int mlptrain_load(const char* path, MlptrainNet** net);
MLPTRAIN_PUBLIC int mlptrain_save(const MlptrainNet* net, const char* path);
/* The same, with the contents of a model.h5. mlptrain_to_bytes sets `size`, and fills `bytes`
 * unless that is null. Then `size` must first say how much room there is. */
MLPTRAIN_PUBLIC int mlptrain_from_bytes(const void* bytes, size_t size, MlptrainNet** net);
MLPTRAIN_PUBLIC int mlptrain_to_bytes(const MlptrainNet* net, void* bytes, size_t* size);
MLPTRAIN_PUBLIC void mlptrain_free(MlptrainNet* net);

/* The outputs are the targets, or the classes. A name is null past the last one. */
MLPTRAIN_PUBLIC size_t mlptrain_inputs(const MlptrainNet* net);
MLPTRAIN_PUBLIC size_t mlptrain_outputs(const MlptrainNet* net);
MLPTRAIN_PUBLIC const char* mlptrain_input_name(const MlptrainNet* net, size_t input);
MLPTRAIN_PUBLIC const char* mlptrain_output_name(const MlptrainNet* net, size_t output);
/* What stands for this word in a text input: its index from 0, -1 if it is unknown, or NaN if it is
 * missing. */
MLPTRAIN_PUBLIC double mlptrain_category(const MlptrainNet* net, size_t input, const char* word);

/* Writes y[row][output]: the targets in your units, or the probability of each class. NaN in `x` is
 * a missing value. */
MLPTRAIN_PUBLIC int mlptrain_predict(const MlptrainNet* net, const double* x, size_t rows,
                                     double* y);
MLPTRAIN_PUBLIC int mlptrain_predict_float(const MlptrainNet* net, const float* x, size_t rows,
                                           float* y);
/* The same in double precision, with jacobian[row][output][input]. */
MLPTRAIN_PUBLIC int mlptrain_jacobian(const MlptrainNet* net, const double* x, size_t rows,
                                      double* y, double* jacobian);

/* Factors `count` matrices of m x n. With k = min(m, n), each gets a `q` of m x k and an `r` of
 * k x n, whose diagonal is not negative. `threads` of 0 takes all cores that the process may use.
 */
MLPTRAIN_PUBLIC int mlptrain_qr(const double* a, size_t count, size_t m, size_t n, double* q,
                                double* r, size_t threads);
MLPTRAIN_PUBLIC int mlptrain_qr_float(const float* a, size_t count, size_t m, size_t n, float* q,
                                      float* r, size_t threads);

/* The top `rank` singular triplets of an m x n matrix: `u` of m x rank, `s`, and `vt` of rank x n.
 */
MLPTRAIN_PUBLIC int mlptrain_svd(const double* a, size_t m, size_t n, size_t rank, double* u,
                                 double* s, double* vt, size_t threads);
MLPTRAIN_PUBLIC int mlptrain_svd_float(const float* a, size_t m, size_t n, size_t rank, float* u,
                                       float* s, float* vt, size_t threads);

#ifdef __cplusplus
}
#endif
