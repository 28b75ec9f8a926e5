#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace opvet::history {

/// A connection. Every error of SQLite's becomes an InputError about the file.
class Database {
 public:
  Database(const std::string& path, bool create);

  void execute(const std::string& sql);
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] sqlite3* handle() const { return handle_.get(); }
  [[noreturn]] void throw_error() const;

 private:
  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
};

class Statement {
 public:
  Statement(const Database& database, const char* sql);

  /// Restarts the statement with these parameters. Texts are not copied, and must outlive the steps.
  template <class... Values>
  Statement& with(const Values&... values) {
    sqlite3_reset(handle_.get());
    [[maybe_unused]] int index = 0;
    (bind(++index, values), ...);
    return *this;
  }

  /// Whether there is a row to read.
  bool step();

  /// Runs a statement that gives one number.
  [[nodiscard]] std::int64_t only_integer();

  [[nodiscard]] std::int64_t integer(int column) const { return sqlite3_column_int64(handle_.get(), column); }
  [[nodiscard]] double real(int column) const { return sqlite3_column_double(handle_.get(), column); }
  /// Lasts until the next step.
  [[nodiscard]] std::string_view text(int column) const;

 private:
  void bind(int index, std::int64_t value) { sqlite3_bind_int64(handle_.get(), index, value); }
  void bind(int index, double value) { sqlite3_bind_double(handle_.get(), index, value); }
  void bind(int index, std::string_view value);

  const Database& database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_{nullptr, sqlite3_finalize};
};

/// Rolls back unless it was committed.
class Transaction {
 public:
  enum class For { reading, writing };

  Transaction(Database& database, For purpose);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit() { database_.execute("COMMIT"); }

 private:
  Database& database_;
};

}  // namespace opvet::history
