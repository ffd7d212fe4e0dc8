// Runs net.onnx on cells.txt with ONNX Runtime, and prints what export_test.cpp describes.

#include <onnxruntime_c_api.h>
#include <stdio.h>

enum { most_cells = 10000, longest_line = 200 };

static const OrtApi* api;
static char lines[most_cells][longest_line];
static const char* words[most_cells];
static double numbers[most_cells];

static void check(OrtStatus* status) {
  if (status != NULL) {
    fprintf(stderr, "%s\n", api->GetErrorMessage(status));
    exit(1);
  }
}

static OrtValue* make_tensor(int rows, int cells, ONNXTensorElementDataType type) {
  const int64_t shape[] = {rows, cells / rows};
  OrtAllocator* allocator = NULL;
  OrtValue* tensor = NULL;
  check(api->GetAllocatorWithDefaultOptions(&allocator));
  check(api->CreateTensorAsOrtValue(allocator, shape, 2, type, &tensor));
  return tensor;
}

static double* numbers_in(OrtValue* tensor) {
  void* data = NULL;
  check(api->GetTensorMutableData(tensor, &data));
  return data;
}

static OrtSession* open_session(void) {
  OrtEnv* environment = NULL;
  OrtSessionOptions* options = NULL;
  OrtSession* session = NULL;
  check(api->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "test", &environment));
  check(api->DisableTelemetryEvents(environment));
  check(api->CreateSessionOptions(&options));
  check(api->SetIntraOpNumThreads(options, 1));
  check(api->CreateSession(environment, "net.onnx", options, &session));
  return session;
}

int main(void) {
  api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
  FILE* file = fopen("cells.txt", "r");
  int rows = 0;
  int outputs = 0;
  if (fscanf(file, "%d %*d %d ", &rows, &outputs) != 2) {
    return 1;
  }
  int word_count = 0;
  int number_count = 0;
  for (int i = 0; i < most_cells && fgets(lines[i], longest_line, file); ++i) {
    lines[i][strlen(lines[i]) - 1] = 0;
    if (lines[i][0] == 'w') {
      words[word_count++] = lines[i] + 1;
    } else {
      numbers[number_count++] = strtod(lines[i] + 1, NULL);
    }
  }

  OrtValue* x = make_tensor(rows, number_count, ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE);
  OrtValue* text = make_tensor(rows, word_count, ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING);
  memcpy(numbers_in(x), numbers, number_count * sizeof(double));
  check(api->FillStringTensor(text, words, word_count));

  const char* input_names[] = {"x", "words"};
  const OrtValue* inputs[] = {x, text};
  const char* result_names[] = {"y", "label"};
  OrtValue* results[] = {NULL, NULL};
  OrtSession* session = open_session();
  size_t result_count = 0;
  check(api->SessionGetOutputCount(session, &result_count));
  const int first = number_count == 0;
  check(api->Run(session, NULL, input_names + first, inputs + first, 1 + (word_count > 0) - first,
                 result_names, result_count, results));

  for (int row = 0; row < rows; ++row) {
    for (int i = 0; i < outputs; ++i) {
      printf("%.17g ", numbers_in(results[0])[row * outputs + i]);
    }
    if (result_count > 1) {
      char label[longest_line] = "";
      check(api->GetStringTensorElement(results[1], longest_line - 1, row, label));
      printf("|%s", label);
    }
    printf("\n");
  }
  return 0;
}
