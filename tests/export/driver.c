// Runs the exported function `net` on cells.txt, and prints what export_test.cpp describes.
// With the argument `batch`, the outputs are those of `net_batch`.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void net(const double* x, double* y, double* jacobian);
void net_batch(const double* x, size_t rows, double* y);
double net_category(int input, const char* word);
const char* net_class(int output);

enum { most = 16, most_rows = 200, longest_line = 1000 };

static void print_results(const double* x, const double* of_batch, int inputs, int outputs) {
  double y[most];
  double jacobian[most * most];
  net(x, y, jacobian);
  net(x, y, NULL);
  if (of_batch) {
    memcpy(y, of_batch, outputs * sizeof(double));
  }
  int best = 0;
  for (int i = 0; i < outputs; ++i) {
    printf("%.17g ", y[i]);
    best = y[i] > y[best] ? i : best;
  }
  for (int i = 0; i < outputs * inputs; ++i) {
    printf("%.17g ", jacobian[i]);
  }
#ifdef CLASSES
  printf("|%s", net_class(best));
#endif
  printf("\n");
}

int main(int argc, char** argv) {
  FILE* file = fopen("cells.txt", "r");
  char line[longest_line];
  int rows = 0;
  int inputs = 0;
  int outputs = 0;
  if (!fgets(line, longest_line, file) || sscanf(line, "%d %d %d", &rows, &inputs, &outputs) != 3) {
    return 1;
  }
  static double x[most_rows * most];
  static double y[most_rows * most];
  for (int i = 0; fgets(line, longest_line, file); ++i) {
    line[strlen(line) - 1] = 0;
    x[i] = strtod(line + 1, NULL);
#ifdef WORDS
    x[i] = line[0] == 'w' ? net_category(i % inputs, line + 1) : x[i];
#endif
  }
  net_batch(x, rows, y);
  for (int row = 0; row < rows; ++row) {
    print_results(&x[row * inputs],
                  argc > 1 && strcmp(argv[1], "batch") == 0 ? &y[row * outputs] : NULL, inputs,
                  outputs);
  }
  return fclose(file);
}
