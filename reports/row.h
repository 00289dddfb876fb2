// A result row: flat keys in the order they were set. A key that doesn't apply is absent.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace systolab {

using Value = std::variant<bool, int64_t, double, std::string, std::vector<double>>;

class Row {
 public:
  using Field = std::pair<std::string, Value>;

  // Replaces the key's value or appends it. A NaN or an infinity leaves the key absent.
  Row& set(std::string_view key, Value value);
  Row& update(const Row& other);
  void erase(std::string_view key);

  const Value* find(std::string_view key) const;
  bool has(std::string_view key) const { return find(key) != nullptr; }

  // Empty when the key is absent or of another type. An integer is also a number.
  std::optional<bool> flag(std::string_view key) const;
  std::optional<int64_t> integer(std::string_view key) const;
  std::optional<double> number(std::string_view key) const;
  std::optional<std::string> text(std::string_view key) const;

  const std::vector<Field>& fields() const { return fields_; }
  bool operator==(const Row&) const = default;

 private:
  std::vector<Field> fields_;
};

// What a result file holds.
struct Results {
  Row context;
  std::vector<Row> merged_contexts;  // of each part, in a merged file
  std::vector<Row> results;
  std::vector<Row> totals;
};

}  // namespace systolab
