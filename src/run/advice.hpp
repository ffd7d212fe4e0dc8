#pragma once

#include <filesystem>
#include "config/config.hpp"
#include "parallel/topology.hpp"
#include "run/observer.hpp"
#include "run/plan.hpp"

namespace mlptrain {

/// Before training: says what `like` has changed, what follows from that, and what was done to the
/// data.
void introduce(const Config& config, const Plan& plan, const Dataset& dataset, Observer& observer);

/// Before training: warns of what makes this machine slow.
void warn_of_machine(const Site& site, const Config& config, bool wants_more_cores,
                     Observer& observer);

/// After training: writes the folder's report, from the validation rows or else the training rows.
/// A failure is only a warning, because the result is safe by then. `model` is null if the run
/// failed.
void leave_report(const std::filesystem::path& folder, const Model* model, TableView validation,
                  TableView training, Observer& observer);

}  // namespace mlptrain
