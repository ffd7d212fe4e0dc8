/* Learns sin(a) * b from arrays, and then asks the net for a value and its slopes.
 *
 *   cc fit.c $(pkg-config --cflags --libs mlptrain) -lm -o fit */

#include <math.h>
#include <mlptrain/mlptrain.h>
#include <stdio.h>

enum { side = 40, rows = side * side };

static int stop_when_good(const MlptrainProgress* progress, void* goal) {
  return progress->validation_loss < *(const double*)goal;
}

int main(void) {
  static double x[rows][2];
  static double y[rows];
  for (int row = 0; row < rows; ++row) {
    x[row][0] = 3.0 * (row / side) / side;
    x[row][1] = 2.0 * (row % side) / side;
    y[row] = sin(x[row][0]) * x[row][1];
  }

  double goal = 1e-5;
  MlptrainOptions options = MLPTRAIN_OPTIONS;
  options.config =
      "model = {hidden = [32, 32], activation = 'tanh'}\n"
      "optimizer = {learning_rate = 0.01, schedule = 'cosine'}";
  options.progress = stop_when_good;
  options.context = &goal;

  MlptrainNet* net = NULL;
  mlptrain_fit((MlptrainArray){x[0], rows, 2}, (MlptrainArray){y, rows, 1}, &options, &net);
  if (net == NULL || mlptrain_save(net, "model.h5") != MLPTRAIN_OK) {
    fprintf(stderr, "%s\n", mlptrain_error());
    return 1;
  }

  const double point[2] = {asin(0.8), 1.5};
  double value = 0;
  double slopes[2] = {0, 0};
  mlptrain_jacobian(net, point, 1, &value, slopes);
  printf("value %.1f, slopes %.1f and %.1f\n", value, slopes[0], slopes[1]);
  mlptrain_free(net);
  return 0;
}
