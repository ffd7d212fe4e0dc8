// mlptrain-parquet read|write. Its standard input is a socket to mlptrain.

#include <parquet/exception.h>

#include <array>
#include <cstdio>

#include "tasks.hpp"

namespace mlptrain::parquet_helper {
namespace {

Reply run(std::string_view task, const Channel& channel) {
  try {
    channel.send_bytes(std::array{std::byte{0}});  // It shows that all libraries have loaded.
    task == "read" ? serve_files(channel) : write_file(channel);
    return {};
  } catch (const Encrypted&) {
    return {Fault::encrypted};
  } catch (const std::bad_alloc&) {
    return {Fault::too_large};
  } catch (const parquet::ParquetStatusException& error) {
    return {error.status().IsOutOfMemory() ? Fault::too_large : Fault::damaged,
            error.status().message()};
  } catch (const std::exception& error) {
    return {Fault::damaged, error.what()};
  }
}

}  // namespace
}  // namespace mlptrain::parquet_helper

int main(int argc, char** argv) {
  using namespace mlptrain::parquet_helper;
  if (argc != 2) {
    std::fputs("mlptrain starts this program to read and write Parquet files.\n", stderr);
    return 2;
  }
  const Channel channel{STDIN_FILENO};
  try {
    if (const Reply reply = run(argv[1], channel); reply.fault != Fault::none) {
      channel.send(reply);
    }
  } catch (const std::exception&) {
    return 0;  // mlptrain has all that it wanted.
  }
  return 1;
}
