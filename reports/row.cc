#include "systolab/reports/row.h"

#include <algorithm>
#include <cmath>

namespace systolab {
namespace {

template <typename T>
std::optional<T> value_as(const Value* value) {
  if (const T* typed = std::get_if<T>(value)) return *typed;
  return std::nullopt;
}

}  // namespace

Row& Row::set(std::string_view key, Value value) {
  if (const auto* real = std::get_if<double>(&value); real != nullptr && !std::isfinite(*real)) {
    erase(key);
  } else if (auto field = std::ranges::find(fields_, key, &Field::first); field != fields_.end()) {
    field->second = std::move(value);
  } else {
    fields_.emplace_back(key, std::move(value));
  }
  return *this;
}

Row& Row::update(const Row& other) {
  for (const auto& [key, value] : other.fields_) set(key, value);
  return *this;
}

void Row::erase(std::string_view key) {
  std::erase_if(fields_, [key](const Field& field) { return field.first == key; });
}

const Value* Row::find(std::string_view key) const {
  const auto field = std::ranges::find(fields_, key, &Field::first);
  return field == fields_.end() ? nullptr : &field->second;
}

std::optional<bool> Row::flag(std::string_view key) const { return value_as<bool>(find(key)); }

std::optional<int64_t> Row::integer(std::string_view key) const {
  return value_as<int64_t>(find(key));
}

std::optional<double> Row::number(std::string_view key) const {
  const Value* value = find(key);
  if (const auto whole = value_as<int64_t>(value)) return static_cast<double>(*whole);
  return value_as<double>(value);
}

std::optional<std::string> Row::text(std::string_view key) const {
  return value_as<std::string>(find(key));
}

}  // namespace systolab
