// A host program that trains on the rows of all its ranks.

#include <fmt/format.h>
#include <mpi.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "mlptrain/mlptrain.hpp"

namespace {

double resident_peak() {
  std::ifstream status("/proc/self/status");
  double kilobytes = 0;
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  return status >> kilobytes ? 1024 * kilobytes : 0;
}

}  // namespace

// host ROWS CONFIG [FOLDER]: each rank has that many rows, which go on from those of the rank
// before. Rank 0 saves the model, and prints the summary with how far its memory grew.
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  constexpr size_t columns = 15;
  const size_t rows = std::strtoul(argv[1], nullptr, 10);
  std::vector<double> x(rows * columns);
  std::vector<double> y(rows);
  for (size_t at = 0; at < x.size(); ++at) {
    x[at] = static_cast<double>((rank * x.size() + at) % 101);
    y[at / columns] = x[at];
  }
  const double before = resident_peak();
  MPI_Comm world = MPI_COMM_WORLD;
  const mlptrain::FitResult result = mlptrain::fit({x.data(), rows, columns}, {y.data(), rows, 1},
                                                   {argv[2], argc > 3 ? argv[3] : "", &world});
  if (rank == 0) {
    nlohmann::json summary = nlohmann::json::parse(result.summary);
    summary["growth"] = resident_peak() - before;
    fmt::print("{}", summary.dump());
    result.net.save("model.h5");
  }
  MPI_Finalize();
}
