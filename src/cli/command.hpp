#pragma once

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
  /// One or more.
  virtual void positionals(const char* name, std::vector<std::string>& values,
                           const char* help) = 0;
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

  /// Stores the user's words in the values declared above. It does not return from a usage error
  /// or a request for the help, which `examples` end.
  virtual void parse(const char* examples) = 0;
};

// Each command is in the file of its name. It declares its arguments, parses them, and does its
// work. These run on every rank,
ExitCode run_train(Arguments& arguments, const Communicator& world);
ExitCode run_tune(Arguments& arguments, const Communicator& world);
ExitCode run_doctor(Arguments& arguments, const Communicator& world);
ExitCode run_qr(Arguments& arguments, const Communicator& world);
ExitCode run_svd(Arguments& arguments, const Communicator& world);
// and these, which gain nothing from more ranks, on the first alone.
void run_init(Arguments& arguments);
void run_predict(Arguments& arguments);
void run_evaluate(Arguments& arguments);
void run_inspect(Arguments& arguments);
void run_convert(Arguments& arguments);
void run_export(Arguments& arguments);
void run_report(Arguments& arguments);
void run_plan(Arguments& arguments);
void run_keys(Arguments& arguments);

/// Parses the words after the program's name, and runs the command that they ask for.
ExitCode dispatch(std::vector<std::string> words, const Communicator& world);

}  // namespace mlptrain::cli
