// The C interface, on top of the C++ one.

#include <algorithm>
#include <cstring>

#include "mlptrain/mlptrain.h"
#include "mlptrain/mlptrain.hpp"
#include "parallel/agreement.hpp"
#include "parallel/launch.hpp"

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

MlptrainOptions completed(const char* function, const MlptrainOptions* given) {
  MlptrainOptions options = MLPTRAIN_OPTIONS;
  if (given != nullptr && (given->size < sizeof(given->size) || given->size > sizeof(options))) {
    throw mlptrain::InputError(function, "the options have an unknown size",
                               "Start them from MLPTRAIN_OPTIONS.");
  }
  if (given != nullptr) {
    std::memcpy(&options, given, given->size);
  }
  return options;
}

std::vector<mlptrain::Column> columns_named(const char* const* names, size_t count) {
  std::vector<mlptrain::Column> columns;
  for (size_t i = 0; names != nullptr && i < count; ++i) {
    columns.push_back({names[i] != nullptr ? names[i] : ""});
  }
  return columns;
}

mlptrain::FitOptions from_c(const MlptrainOptions& options, size_t inputs, size_t targets) {
  const auto progress = [options](const mlptrain::FitProgress& now) {
    const MlptrainProgress told{now.step, now.steps, now.learning_rate, now.train_loss,
                                now.validation_loss};
    return options.progress == nullptr || options.progress(&told, options.context) == 0;
  };
  return {options.config != nullptr ? options.config : "",
          options.folder != nullptr ? options.folder : "",
          options.communicator,
          progress,
          columns_named(options.input_names, inputs),
          columns_named(options.target_names, targets),
          options.weights,
          options.start != nullptr ? std::optional(options.start->net) : std::nullopt};
}

void clear(MlptrainNet** net) {
  if (net != nullptr) {
    *net = nullptr;
  }
}

int train(const char* function, auto run, auto x, auto y, const MlptrainOptions* given,
          MlptrainNet** net) {
  bool was_stopped = false;
  clear(net);
  const int status = guarded(function, {net}, [&] {
    const MlptrainOptions own = completed(function, given);
    mlptrain::FitOptions options = from_c(own, x.columns, y.columns);
    std::shared_ptr<const void> communicator;
    if (own.fortran_communicator != nullptr) {
      communicator = mlptrain::from_fortran_handle(*own.fortran_communicator);
      options.communicator = communicator.get();
    }
    mlptrain::FitResult result =
        run({x.values, x.rows, x.columns}, {y.values, y.rows, y.columns}, options);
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

int mlptrain_fit_float(MlptrainFloatArray x, MlptrainFloatArray y, const MlptrainOptions* options,
                       MlptrainNet** net) {
  return train("mlptrain_fit_float", mlptrain::fit_float, x, y, options, net);
}

int mlptrain_tune_float(MlptrainFloatArray x, MlptrainFloatArray y, const MlptrainOptions* options,
                        MlptrainNet** net) {
  return train("mlptrain_tune_float", mlptrain::tune_float, x, y, options, net);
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

int mlptrain_from_bytes(const void* bytes, size_t size, MlptrainNet** net) {
  clear(net);
  return guarded("mlptrain_from_bytes", {bytes, net}, [&] {
    *net = new MlptrainNet{mlptrain::Net::from_bytes({static_cast<const char*>(bytes), size}), ""};
  });
}

int mlptrain_to_bytes(const MlptrainNet* net, void* bytes, size_t* size) {
  return guarded("mlptrain_to_bytes", {net, size}, [&] {
    const std::string contents = net->net.to_bytes();
    if (std::exchange(*size, contents.size()) < contents.size() && bytes != nullptr) {
      throw mlptrain::InputError("mlptrain_to_bytes", "the bytes have too little room",
                                 "Give as much as `size` now says.");
    }
    if (bytes != nullptr) {
      contents.copy(static_cast<char*>(bytes), contents.size());
    }
  });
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

int mlptrain_predict_float(const MlptrainNet* net, const float* x, size_t rows, float* y) {
  return rows == 0 ? MLPTRAIN_OK : guarded("mlptrain_predict_float", {net, x, y}, [&] {
    net->net.predict_float(x, rows, y);
  });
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
