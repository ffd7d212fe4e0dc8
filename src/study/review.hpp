#pragma once

#include "report/report.hpp"
#include "store/store.hpp"
#include "study/study.hpp"

namespace mlptrain {

/// On rank 0: tries a study's models on the rows that each was not trained on. That calibrates
/// their intervals, and gives the summary its errors for each output. Returns what a finished run's
/// user should be warned of.
std::vector<Finding> review(Study& study, Summary& summary, Products& products);

}  // namespace mlptrain
