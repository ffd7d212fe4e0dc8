#include "linalg/on_root.hpp"

#include "linalg/eigen.hpp"
#include "linalg/parallel_for.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain::linalg {

Spectrum top_eigenpairs_on_root(View<double> symmetric, size_t count, const Workers& workers) {
  const Communicator& ranks = workers.ranks;
  Spectrum top{{}, {symmetric.rows, count}};
  on_root(ranks, [&] { top = top_eigenpairs(symmetric, count, workers.threads); });
  ranks.broadcast(top.values);
  broadcast(top.vectors, ranks);
  return top;
}

SquareSvd top_triplets_on_root(View<double> square, size_t count, const Workers& workers) {
  const Communicator& ranks = workers.ranks;
  SquareSvd top{{square.rows, count}, {{}, {square.rows, count}}};
  on_root(ranks, [&] { top = top_triplets(square, count, workers.threads); });
  broadcast(top.left, ranks);
  ranks.broadcast(top.right.values);
  broadcast(top.right.vectors, ranks);
  return top;
}

}  // namespace mlptrain::linalg
