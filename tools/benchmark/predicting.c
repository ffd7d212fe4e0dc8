// Times our predictions and ONNX Runtime's, each on one thread. Define INPUTS and OUTPUTS, and one
// of LIBRARY, BATCH or SINGLE. The last two call exported code.
//
//   predicting MODEL.h5 MODEL.onnx ROWS   prints the seconds of one call of each

#include <math.h>
#include <mlptrain/mlptrain.h>
#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void net(const double* x, double* y, double* jacobian);
void net_batch(const double* x, size_t rows, double* y);

typedef struct Contest {
  size_t rows;
  double* x;
  double* ours;
  double* theirs;
  MlptrainNet* net;
  const OrtApi* api;
  OrtSession* session;
  OrtValue* input;
  OrtValue* output;
} Contest;

static void require(int succeeded, const char* what) {
  if (!succeeded) {
    fprintf(stderr, "%s failed\n", what);
    exit(1);
  }
}

static void call_ours(Contest* contest) {
#if defined(BATCH)
  net_batch(contest->x, contest->rows, contest->ours);
#elif defined(SINGLE)
  net(contest->x, contest->ours, NULL);
#else
  require(mlptrain_predict(contest->net, contest->x, contest->rows, contest->ours) == 0, "predict");
#endif
}

// Both tensors are made once, so only the session's own work is timed.
static void call_theirs(Contest* contest) {
  const char* x = "x";
  const char* y = "y";
  const OrtValue* input = contest->input;
  require(!contest->api->Run(contest->session, NULL, &x, &input, 1, &y, 1, &contest->output),
          "Run");
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double seconds_of(void (*call)(Contest*), Contest* contest) {
  for (size_t calls = 1;; calls *= 2) {
    const double start = now();
    for (size_t i = 0; i < calls; ++i) {
      call(contest);
    }
    if (now() - start > 0.1) {
      return (now() - start) / (double)calls;
    }
  }
}

static OrtValue* tensor_of(const Contest* contest, double* values, int64_t columns) {
  const int64_t shape[] = {(int64_t)contest->rows, columns};
  OrtMemoryInfo* memory = NULL;
  OrtValue* tensor = NULL;
  require(!contest->api->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory) &&
              !contest->api->CreateTensorWithDataAsOrtValue(
                  memory, values, contest->rows * columns * sizeof(double), shape, 2,
                  ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE, &tensor),
          "making a tensor");
  return tensor;
}

static void open_session(Contest* contest, const char* path) {
  const OrtApi* api = contest->api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
  OrtEnv* environment = NULL;
  OrtSessionOptions* options = NULL;
  require(!api->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "bench", &environment) &&
              !api->DisableTelemetryEvents(environment) && !api->CreateSessionOptions(&options) &&
              !api->SetIntraOpNumThreads(options, 1) &&
              !api->CreateSession(environment, path, options, &contest->session),
          "opening the session");
  contest->input = tensor_of(contest, contest->x, INPUTS);
  contest->output = tensor_of(contest, contest->theirs, OUTPUTS);
}

int main(int argc, char** argv) {
  require(argc == 4, "reading the arguments");
  Contest contest = {.rows = strtoul(argv[3], NULL, 10)};
  contest.x = calloc(contest.rows * (INPUTS + 2 * OUTPUTS), sizeof(double));
  contest.ours = contest.x + contest.rows * INPUTS;
  contest.theirs = contest.ours + contest.rows * OUTPUTS;
  for (size_t i = 0; i < contest.rows * INPUTS; ++i) {
    contest.x[i] = sin((double)i);
  }
  require(mlptrain_load(argv[1], &contest.net) == 0, "loading");
  open_session(&contest, argv[2]);
  const double ours = seconds_of(call_ours, &contest);
  const double theirs = seconds_of(call_theirs, &contest);
  for (size_t i = 0; i < contest.rows * OUTPUTS; ++i) {
    require(fabs(contest.ours[i] - contest.theirs[i]) < 1e-4, "comparing the predictions");
  }
  printf("%g %g\n", ours, theirs);
  return 0;
}
