// Runs the exported function `net` on cells.txt, and prints what export_test.cpp describes.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void net(const double* x, double* y, double* jacobian);
double net_category(int input, const char* word);
const char* net_class(int output);

enum { most = 16, longest_line = 1000 };

static void print_results(const double* x, int inputs, int outputs) {
  double y[most];
  double jacobian[most * most];
  net(x, y, jacobian);
  net(x, y, NULL);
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

int main(void) {
  FILE* file = fopen("cells.txt", "r");
  char line[longest_line];
  int inputs = 0;
  int outputs = 0;
  if (!fgets(line, longest_line, file) || sscanf(line, "%*d %d %d", &inputs, &outputs) != 2) {
    return 1;
  }
  double x[most];
  for (int i = 0; fgets(line, longest_line, file); i = (i + 1) % inputs) {
    line[strlen(line) - 1] = 0;
    x[i] = strtod(line + 1, NULL);
#ifdef WORDS
    x[i] = line[0] == 'w' ? net_category(i, line + 1) : x[i];
#endif
    if (i + 1 == inputs) {
      print_results(x, inputs, outputs);
    }
  }
  return fclose(file);
}
