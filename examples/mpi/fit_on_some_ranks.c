/* A simulation whose even ranks train a net on the samples that each of them holds. The odd ranks
 * are free for other work.
 *
 *   mpicc fit_on_some_ranks.c $(pkg-config --cflags --libs mlptrain) -o fit_on_some_ranks
 *   mpirun -n 4 ./fit_on_some_ranks */

#include <mlptrain/mlptrain.h>
#include <mpi.h>
#include <stdio.h>

enum { rows = 256 };

static int train(MPI_Comm trainers) {
  int rank = 0;
  MPI_Comm_rank(trainers, &rank);
  static double x[rows];
  static double y[rows];
  for (int row = 0; row < rows; ++row) {
    x[row] = rank + (double)row / rows;
    y[row] = x[row] * x[row];
  }

  MlptrainOptions options = MLPTRAIN_OPTIONS;
  options.config = "train.steps = 2000\noptimizer.schedule = 'cosine'";
  options.communicator = &trainers;
  MlptrainNet* net = NULL;
  int status =
      mlptrain_fit((MlptrainArray){x, rows, 1}, (MlptrainArray){y, rows, 1}, &options, &net);

  /* Every rank has the net now. */
  if (status == MLPTRAIN_OK && rank == 0) {
    printf("%s", mlptrain_summary(net));
    status = mlptrain_save(net, "model.h5");
  }
  if (status != MLPTRAIN_OK && rank == 0) {
    fprintf(stderr, "%s\n", mlptrain_error());
  }
  mlptrain_free(net);
  return status;
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  const int status = rank % 2 == 0 ? train(half) : 0;
  MPI_Comm_free(&half);
  MPI_Finalize();
  return status;
}
