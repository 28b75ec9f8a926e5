#include "history/store.hpp"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <unordered_map>

#include "support/input_error.hpp"
#include "support/text.hpp"

namespace opvet::history {
namespace {

constexpr std::int64_t application_id = 0x6F707668;  // "opvh"
constexpr std::int64_t format_version = 1;
constexpr std::size_t message_limit = 1000;

constexpr const char* schema = R"(
CREATE TABLE machines (id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE);
CREATE TABLE tests (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE runs (
  id INTEGER PRIMARY KEY, source TEXT NOT NULL, machine INTEGER NOT NULL REFERENCES machines, host TEXT NOT NULL,
  commit_id TEXT NOT NULL, time_ms INTEGER NOT NULL, added_us INTEGER NOT NULL, command TEXT NOT NULL,
  UNIQUE (source, machine, host, commit_id));
CREATE TABLE attempts (
  run INTEGER NOT NULL REFERENCES runs, position INTEGER NOT NULL, test INTEGER NOT NULL REFERENCES tests,
  result INTEGER NOT NULL, seconds REAL NOT NULL, message TEXT NOT NULL,
  PRIMARY KEY (run, position)) WITHOUT ROWID;
)";

/// The rows of a table of unique texts, added as they are asked for.
class Names {
 public:
  Names(const Database& database, const char* select, const char* insert)
      : select_(database, select), insert_(database, insert) {}

  /// `name` must outlive this object.
  std::int64_t id(const std::string& name) {
    std::int64_t& id = ids_[name];
    if (id == 0) id = select_.with(name).only_integer();
    if (id == 0) id = insert_.with(name).only_integer();
    return id;
  }

 private:
  Statement select_, insert_;
  std::unordered_map<std::string_view, std::int64_t> ids_;
};

std::string shortened(const std::string& message) {
  return message.size() <= message_limit ? message : valid_utf8(message.substr(0, message_limit)) + "...";
}

}  // namespace

Store::Store(const std::string& path, Open mode) : database_(path, mode == Open::or_create) {
  const Transaction reading(database_, Transaction::For::reading);
  is_blank();
  // SQLite notices a missing page, but fills a part of one with zeros.
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (!error && size % Statement(database_, "PRAGMA page_size").only_integer() != 0) {
    throw InputError(path, "cannot be used as a history: it is cut short");
  }
}

void Store::require_writable() {
  const Transaction undone(database_, Transaction::For::writing);
  database_.execute(fmt::format("PRAGMA user_version = {}", format_version));
}

bool Store::is_blank() {
  const auto ask = [&](const char* sql) { return Statement(database_, sql).only_integer(); };
  if (ask("SELECT count(*) FROM sqlite_schema") == 0) return true;
  if (ask("PRAGMA application_id") != application_id) {
    throw InputError(database_.path(), "is a database, but not an opvet history");
  }
  if (const std::int64_t version = ask("PRAGMA user_version"); version > format_version) {
    throw InputError(
        database_.path(),
        fmt::format("has history version {}, and this opvet reads up to {}; upgrade opvet", version, format_version));
  }
  return false;
}

Store::Added Store::add(std::span<const Run> runs) {
  Transaction writing(database_, Transaction::For::writing);
  if (is_blank()) {
    database_.execute(
        fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {}", schema, application_id, format_version));
  }
  Names machines(database_, "SELECT id FROM machines WHERE fingerprint = ?",
                 "INSERT INTO machines (fingerprint) VALUES (?) RETURNING id");
  Names tests(database_, "SELECT id FROM tests WHERE name = ?", "INSERT INTO tests (name) VALUES (?) RETURNING id");
  // Keeping the earliest times makes merging free of order.
  Statement update_run(database_,
                       "UPDATE runs SET time_ms = min(time_ms, ?5), added_us = min(added_us, ?6) "
                       "WHERE source = ?1 AND machine = ?2 AND host = ?3 AND commit_id = ?4 RETURNING id");
  Statement insert_run(database_, "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) RETURNING id");
  Statement insert_attempt(database_, "INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?)");
  Added added;
  for (const Run& run : runs) {
    const std::int64_t machine = machines.id(run.machine);
    if (update_run.with(run.source, machine, run.host, run.commit, run.time, run.added).only_integer() != 0) {
      ++added.known_runs;
      continue;
    }
    const std::int64_t id =
        insert_run.with(run.source, machine, run.host, run.commit, run.time, run.added, run.command).only_integer();
    std::int64_t position = 0;
    for (const JunitCase& attempt : run.attempts) {
      const std::string message = shortened(attempt.message);
      const double seconds = std::isfinite(attempt.seconds) ? attempt.seconds : 0;
      insert_attempt
          .with(id, position++, tests.id(attempt.id), static_cast<std::int64_t>(attempt.result), seconds, message)
          .step();
      added.failures += attempt.result == JunitCase::Result::failed ? 1 : 0;
    }
    ++added.runs;
    added.attempts += position;
  }
  writing.commit();
  return added;
}

std::vector<Run> Store::runs() {
  const Transaction reading(database_, Transaction::For::reading);
  if (is_blank()) return {};
  Statement row(database_,
                "SELECT runs.id, source, fingerprint, host, commit_id, time_ms, added_us, command "
                "FROM runs JOIN machines ON machines.id = machine");
  Statement attempt(database_,
                    "SELECT name, result, message, seconds FROM attempts JOIN tests ON tests.id = test "
                    "WHERE run = ? ORDER BY position");
  std::vector<Run> runs;
  while (row.step()) {
    const auto text = [&](int column) { return std::string(row.text(column)); };
    runs.push_back({text(1), text(2), text(3), text(4), row.integer(5), row.integer(6), text(7)});
    for (attempt.with(row.integer(0)); attempt.step();) {
      runs.back().attempts.push_back({std::string(attempt.text(0)), static_cast<JunitCase::Result>(attempt.integer(1)),
                                      std::string(attempt.text(2)), attempt.real(3)});
    }
  }
  return runs;
}

}  // namespace opvet::history
