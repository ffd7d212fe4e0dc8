#pragma once

namespace mlptrain::cli {

/// From now on SIGUSR1, SIGTERM and SIGINT only ask for a stop. A second SIGINT ends the process.
void catch_stop_signals();

bool stop_was_signalled();

}  // namespace mlptrain::cli
