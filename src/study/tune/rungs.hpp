#pragma once

#include "study/results.hpp"

/// Successive halving in `tune`. Each rung trains new networks, whose schedule ends where the rung
/// does, and has about as many trials as the first: the survivors get more folds and seeds.
namespace mlptrain {

inline constexpr size_t final_rung = 2;
/// Of each rung's trials, as a share of the full length.
inline constexpr std::array rung_lengths{1.0 / 9, 1.0 / 3, 1.0};
/// What all rungs take together, in full lengths, for each of `Search::trials`.
inline constexpr double work_per_trial = rung_lengths[0] + rung_lengths[1] + rung_lengths[2];
/// The most networks that the answer can have.
inline constexpr size_t most_blended_networks = 96;

/// Every candidate, on the first fold.
std::vector<TrialRole> first_rung(const Results& results);
/// The trials of `results.rung()`, from the ranking after the one before.
std::vector<TrialRole> next_rung(const Results& results,
                                 std::span<const std::vector<TrialSummary>> ranking);

/// Adds to a candidate's choices those that depend on the length of a trial, unless the config
/// gives them. `sizes` are those of its first fold.
void add_length(Choices& choices, const Config& config, const Search& search, const TrialRole& role,
                const DatasetSizes& sizes);

}  // namespace mlptrain
