#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <span>
#include <stdexcept>

#include "parallel/packet.hpp"

/// What mlptrain and its helper program `mlptrain-parquet` say to each other.
///
/// Apache Arrow runs in a process of its own. It brings over a hundred libraries, which would slow
/// every command's start, and its Protobuf and C++ runtime clash with ours, MATLAB's and pyarrow's.
///
/// To read, the helper answers each `Request` with a `Reply`. If the request opens a file, its
/// `Contents` follow, and otherwise the words of those rows, and their cells column by column. To
/// write, it is sent a `Layout`, then counts of rows each with their cells row by row, then a count
/// of 0, and replies.
namespace mlptrain::parquet_helper {

enum class Fault { none, damaged, encrypted, too_large };

struct Reply {
  Fault fault = Fault::none;
  std::string detail;  ///< In Arrow's words.

  void serialize(auto& archive) { archive(fault, detail); }
};

/// A cell of `words` is an index into the words of its rows. Any missing cell is NaN.
enum class Kind { float32, number, boolean, words, time, nested };

struct Column {
  std::string name;
  Kind kind = Kind::number;
  bool is_index = false;  ///< Of a pandas frame.

  void serialize(auto& archive) { archive(name, kind, is_index); }
};

struct Contents {
  size_t rows = 0;
  std::vector<Column> columns;

  void serialize(auto& archive) { archive(rows, columns); }
};

struct Request {
  size_t first_row = 0;
  size_t rows = 0;
  std::vector<size_t> columns;
  std::string path;  ///< If it is given, this file takes the place of the last.

  void serialize(auto& archive) { archive(first_row, rows, columns, path); }
};

struct Layout {
  std::string path;
  std::vector<std::string> names;
  std::vector<std::string> labels;  ///< If there are any, the first column's cells index them.

  void serialize(auto& archive) { archive(path, names, labels); }
};

struct Disconnected : std::exception {};

/// One end of a socket pair. It throws `Disconnected` once the other end has gone.
struct Channel {
  int socket;

  void send_bytes(std::span<const std::byte> bytes) const {
    transfer(bytes,
             [&](auto part) { return ::send(socket, part.data(), part.size(), MSG_NOSIGNAL); });
  }
  void receive_bytes(std::span<std::byte> bytes) const {
    transfer(bytes, [&](auto part) { return ::read(socket, part.data(), part.size()); });
  }

  void send(const auto& value) const {
    const std::string packet = to_packet(value);
    const size_t size = packet.size();
    send_bytes(std::as_bytes(std::span(&size, 1)));
    send_bytes(std::as_bytes(std::span(packet)));
  }
  template <class T>
  [[nodiscard]] T receive() const {
    size_t size = 0;
    receive_bytes(std::as_writable_bytes(std::span(&size, 1)));
    std::string packet(size, '\0');
    receive_bytes(std::as_writable_bytes(std::span(packet)));
    return from_packet<T>(std::move(packet));
  }

 private:
  static void transfer(auto bytes, const auto& some) {
    while (!bytes.empty()) {
      const ssize_t count = some(bytes);
      if (count == 0 || (count < 0 && errno != EINTR)) {
        throw Disconnected();
      }
      bytes = bytes.subspan(count > 0 ? count : 0);
    }
  }
};

}  // namespace mlptrain::parquet_helper
