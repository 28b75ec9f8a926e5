#include "history/sqlite.hpp"

#include <filesystem>
#include <system_error>

#include "support/folders.hpp"
#include "support/input_error.hpp"

namespace opvet::history {

Database::Database(const std::string& path, bool create) : path_(path) {
  if (path.empty()) throw InputError("--db", "needs a file name");
  // An absolute path cannot be taken for ":memory:" or a URI.
  const std::filesystem::path file = std::filesystem::absolute(path);
  if (create) make_folders_for(file, path);
  // A reader opens for writing where it may, since it may have to undo the work of a writer that was killed.
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0);
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(file.c_str(), &opened, flags, nullptr);
  handle_.reset(opened);
  if (status != SQLITE_OK) throw_error();
  constexpr int wait_for_others_ms = 10 * 60 * 1000;
  sqlite3_busy_timeout(opened, wait_for_others_ms);
  // The rollback journal, unlike WAL, leaves one file to copy and works on network file systems.
  execute("PRAGMA synchronous = EXTRA; PRAGMA trusted_schema = OFF; PRAGMA cache_size = -65536");
}

void Database::execute(const std::string& sql) {
  if (sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) throw_error();
}

void Database::throw_error() const {
  std::string cause = sqlite3_errmsg(handle());
  if (sqlite3_errcode(handle()) == SQLITE_CANTOPEN) {
    cause = std::generic_category().message(sqlite3_system_errno(handle()));
  }
  throw InputError(path_, "cannot be used as a history: " + cause);
}

Statement::Statement(const Database& database, const char* sql) : database_(database) {
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(database.handle(), sql, -1, &prepared, nullptr) != SQLITE_OK) database.throw_error();
  handle_.reset(prepared);
}

bool Statement::step() {
  const int status = sqlite3_step(handle_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) database_.throw_error();
  return status == SQLITE_ROW;
}

std::int64_t Statement::only_integer() {
  const std::int64_t value = step() ? integer(0) : 0;
  sqlite3_reset(handle_.get());
  return value;
}

std::string_view Statement::text(int column) const {
  const auto* data = reinterpret_cast<const char*>(sqlite3_column_text(handle_.get(), column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

void Statement::bind(int index, std::string_view value) {
  sqlite3_bind_text64(handle_.get(), index, value.empty() ? "" : value.data(), value.size(), SQLITE_STATIC,
                      SQLITE_UTF8);
}

Transaction::Transaction(Database& database, For purpose) : database_(database) {
  database.execute(purpose == For::writing ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  if (sqlite3_get_autocommit(database_.handle()) == 0) {
    sqlite3_exec(database_.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

}  // namespace opvet::history
