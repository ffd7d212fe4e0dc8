#include "model/errors.hpp"

#include "data/row_sample.hpp"

namespace mlptrain {

void ErrorSums::add(const WorstRow& row) {
  constexpr size_t most_listed = 5;
  if (std::isnan(row.actual)) {
    return;
  }
  const double distance = row.actual - mean_;  // Welford's method
  mean_ += distance / static_cast<double>(++rows_);
  deviations_ += distance * (row.actual - mean_);
  const double error = std::isnan(row.predicted) ? HUGE_VAL : std::abs(row.predicted - row.actual);
  squares_ += error * error;
  absolutes_ += error;
  largest_ = std::max(largest_, error);
  if (row.actual != 0) {
    const double relative = error / std::abs(row.actual);
    largest_relative_ = std::max(largest_relative_, relative);
    if (const size_t place = reservoir_place(relative_rows_++, most_kept_); place < most_kept_) {
      relatives_.resize(std::max(relatives_.size(), place + 1));
      relatives_[place] = static_cast<float>(relative);
    }
  }
  const double badness = std::abs(transform_(row.predicted) - transform_(row.actual));
  if (badness > (worst_.size() < most_listed ? 0 : worst_.back().first)) {
    const auto is_worse = [&](const auto& listed) { return listed.first >= badness; };
    worst_.emplace(std::ranges::partition_point(worst_, is_worse), badness, row);
    worst_.resize(std::min(worst_.size(), most_listed));
  }
}

OutputErrors ErrorSums::errors() const {
  OutputErrors errors{name_, rows_};
  if (rows_ == 0) {
    return errors;
  }
  errors.rmse = std::sqrt(squares_ / static_cast<double>(rows_));
  errors.mae = absolutes_ / static_cast<double>(rows_);
  errors.r2 = deviations_ > 0 ? 1 - squares_ / deviations_ : NAN;
  errors.max_error = largest_;
  if (std::vector<float> values = relatives_; !values.empty()) {
    const auto upper = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, upper);
    const double lower = values.size() % 2 == 0 ? *std::max_element(values.begin(), upper) : *upper;
    errors.median_relative_error = (lower + *upper) / 2;
    errors.max_relative_error = largest_relative_;
  }
  for (const auto& [badness, row] : worst_) {
    errors.worst_rows.push_back(row);
  }
  return errors;
}

}  // namespace mlptrain
