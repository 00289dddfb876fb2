#include "systolab/bench/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>

namespace systolab {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";
constexpr int64_t kBarWidth = 20;
constexpr std::chrono::milliseconds kProgressInterval{50};

// Messages quote users' files, whose control characters must not reach the terminal.
std::string without_controls(std::string_view message) {
  std::string text(message);
  std::ranges::replace_if(
      text, [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7f; }, ' ');
  return text;
}

void print_labelled(const char* label, std::string_view message) {
  std::fprintf(stderr, "%ssystolab: %s: %s\n", isatty(STDERR_FILENO) != 0 ? kEraseLine : "", label,
               without_controls(message).c_str());
}

}  // namespace

void print_error(std::string_view message) { print_labelled("error", message); }
void warn(std::string_view message) { print_labelled("warning", message); }
void note(std::string_view message) { print_labelled("note", message); }

Progress::Progress(int64_t steps) : steps_(steps), on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (on_terminal_) std::fputs(kEraseLine, stderr);
}

void Progress::step(std::string_view label, int64_t count) {
  started_ += count;
  if (!on_terminal_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_shown_ < kProgressInterval) return;
  last_shown_ = now;
  // Cut short, because a line that wraps can't be erased.
  const std::string bar(std::min(started_, steps_) * kBarWidth / std::max<int64_t>(steps_, 1), '#');
  const std::string line = fmt::format("{:.<{}} [{}/{}] {:.40}", bar, kBarWidth, started_, steps_,
                                       without_controls(label));
  std::fprintf(stderr, "%s%s", kEraseLine, line.c_str());
}

}  // namespace systolab
