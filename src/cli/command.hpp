#pragma once

#include <functional>
#include <string>
#include <vector>

#include "parallel/communicator.hpp"

namespace mlptrain::cli {

enum ExitCode { done = 0, failed = 1, bad_input = 2, stopped_early = 75 };

/// The arguments of one command. It keeps the parser, which is slow to compile, to one file.
class Arguments {
 public:
  virtual ~Arguments() = default;

  virtual void positional(const char* name, std::string& value, const char* help) = 0;
  virtual void required(const char* names, const char* what, std::string& value,
                        const char* help) = 0;
  virtual void option(const char* names, const char* what, std::string& value,
                      const char* help) = 0;
  virtual void repeated(const char* names, const char* what, std::vector<std::string>& values,
                        const char* help) = 0;
  /// It takes all the words that follow it.
  virtual void list(const char* names, const char* what, std::vector<std::string>& values,
                    const char* help) = 0;
  virtual void flag(const char* names, bool& value, const char* help) = 0;
};

class Command {
 public:
  struct Help {
    const char* name;
    const char* purpose;
    const char* examples;
  };

  virtual ~Command() = default;
  [[nodiscard]] virtual Help help() const = 0;
  virtual void declare(Arguments& arguments) = 0;
  /// On every rank.
  virtual ExitCode run(const Communicator& world) = 0;
};

/// A command that gains nothing from more ranks, and under a launcher runs on the first.
class LocalCommand : public Command {
 public:
  ExitCode run(const Communicator& world) final;

 protected:
  virtual void run_here() = 0;
};

/// In the order of the help.
std::vector<std::unique_ptr<Command>> make_commands();

}  // namespace mlptrain::cli
