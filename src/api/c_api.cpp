// The C interface, on top of the C++ one.

#include <algorithm>
#include <cstring>

#include "mlptrain/mlptrain.h"
#include "mlptrain/mlptrain.hpp"
#include "parallel/agreement.hpp"

struct MlptrainNet {
  mlptrain::Net net;
  std::string summary;
};

namespace {

thread_local std::string last_error;

// Runs `work` unless one of the pointers is null, and turns what it throws into a status.
template <class Work>
int guarded(const char* function, std::initializer_list<const void*> pointers,
            const Work& work) noexcept {
  try {
    if (std::find(pointers.begin(), pointers.end(), nullptr) != pointers.end()) {
      throw mlptrain::InputError(function, "an argument is a null pointer",
                                 "Check that the calls before it succeeded.");
    }
    work();
    return MLPTRAIN_OK;
  } catch (const std::exception& error) {
    last_error = mlptrain::describe(error);
    return dynamic_cast<const mlptrain::InputError*>(&error) != nullptr ? MLPTRAIN_BAD_INPUT
                                                                        : MLPTRAIN_FAILED;
  }
}

mlptrain::FitOptions from_c(const char* function, const MlptrainOptions* given) {
  MlptrainOptions options = MLPTRAIN_OPTIONS;
  if (given != nullptr && (given->size < sizeof(given->size) || given->size > sizeof(options))) {
    throw mlptrain::InputError(function, "the options have an unknown size",
                               "Start them from MLPTRAIN_OPTIONS.");
  }
  if (given != nullptr) {
    std::memcpy(&options, given, given->size);
  }
  const auto progress = [options](const mlptrain::FitProgress& now) {
    const MlptrainProgress told{now.step, now.steps, now.learning_rate, now.train_loss,
                                now.validation_loss};
    return options.progress == nullptr || options.progress(&told, options.context) == 0;
  };
  return {options.config != nullptr ? options.config : "",
          options.folder != nullptr ? options.folder : "", options.communicator, progress};
}

void clear(MlptrainNet** net) {
  if (net != nullptr) {
    *net = nullptr;
  }
}

int train(const char* function, decltype(&mlptrain::fit) run, MlptrainArray x, MlptrainArray y,
          const MlptrainOptions* options, MlptrainNet** net) {
  clear(net);
  bool was_stopped = false;
  const int status = guarded(function, {net}, [&] {
    mlptrain::FitResult result = run({x.values, x.rows, x.columns}, {y.values, y.rows, y.columns},
                                     from_c(function, options));
    *net = new MlptrainNet{result.net, std::move(result.summary)};
    was_stopped = result.was_stopped;
  });
  return was_stopped ? MLPTRAIN_STOPPED : status;
}

}  // namespace

const char* mlptrain_version() {
  return mlptrain::version();
}

const char* mlptrain_error() {
  return last_error.c_str();
}

int mlptrain_fit(MlptrainArray x, MlptrainArray y, const MlptrainOptions* options,
                 MlptrainNet** net) {
  return train("mlptrain_fit", mlptrain::fit, x, y, options, net);
}

int mlptrain_tune(MlptrainArray x, MlptrainArray y, const MlptrainOptions* options,
                  MlptrainNet** net) {
  return train("mlptrain_tune", mlptrain::tune, x, y, options, net);
}

const char* mlptrain_summary(const MlptrainNet* net) {
  return net != nullptr ? net->summary.c_str() : "";
}

int mlptrain_load(const char* path, MlptrainNet** net) {
  clear(net);
  return guarded("mlptrain_load", {path, net}, [&] {
    *net = new MlptrainNet{mlptrain::Net::load(path), ""};
  });
}

int mlptrain_save(const MlptrainNet* net, const char* path) {
  return guarded("mlptrain_save", {net, path}, [&] { net->net.save(path); });
}

void mlptrain_free(MlptrainNet* net) {
  delete net;
}

size_t mlptrain_inputs(const MlptrainNet* net) {
  return net != nullptr ? net->net.input_names().size() : 0;
}

size_t mlptrain_outputs(const MlptrainNet* net) {
  return net != nullptr ? net->net.output_names().size() : 0;
}

const char* mlptrain_input_name(const MlptrainNet* net, size_t input) {
  return input < mlptrain_inputs(net) ? net->net.input_names()[input].c_str() : nullptr;
}

const char* mlptrain_output_name(const MlptrainNet* net, size_t output) {
  return output < mlptrain_outputs(net) ? net->net.output_names()[output].c_str() : nullptr;
}

double mlptrain_category(const MlptrainNet* net, size_t input, const char* word) {
  double index = -1;
  guarded("mlptrain_category", {net, word}, [&] { index = net->net.category(input, word); });
  return index;
}

int mlptrain_predict(const MlptrainNet* net, const double* x, size_t rows, double* y) {
  return rows == 0
             ? MLPTRAIN_OK
             : guarded("mlptrain_predict", {net, x, y}, [&] { net->net.predict(x, rows, y); });
}

int mlptrain_jacobian(const MlptrainNet* net, const double* x, size_t rows, double* y,
                      double* jacobian) {
  return rows == 0 ? MLPTRAIN_OK : guarded("mlptrain_jacobian", {net, x, y, jacobian}, [&] {
    net->net.jacobian(x, rows, y, jacobian);
  });
}

int mlptrain_qr(const double* a, size_t count, size_t m, size_t n, double* q, double* r,
                size_t threads) {
  return guarded("mlptrain_qr", {a, q, r}, [&] {
    mlptrain::qr({a, count * m, n}, count, q, r, threads);
  });
}

int mlptrain_svd(const double* a, size_t m, size_t n, size_t rank, double* u, double* s, double* vt,
                 size_t threads) {
  return guarded("mlptrain_svd", {a, u, s, vt}, [&] {
    mlptrain::svd({a, m, n}, rank, u, s, vt, threads);
  });
}

int mlptrain_qr_float(const float* a, size_t count, size_t m, size_t n, float* q, float* r,
                      size_t threads) {
  return guarded("mlptrain_qr_float", {a, q, r}, [&] {
    mlptrain::qr({a, count * m, n}, count, q, r, threads);
  });
}

int mlptrain_svd_float(const float* a, size_t m, size_t n, size_t rank, float* u, float* s,
                       float* vt, size_t threads) {
  return guarded("mlptrain_svd_float", {a, u, s, vt}, [&] {
    mlptrain::svd({a, m, n}, rank, u, s, vt, threads);
  });
}
