#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <string_view>

#include "base/text/numbers.h"
#include "reports/results/keys.h"
#include "reports/summary/contest.h"
#include "reports/summary/ties.h"

namespace systolab {
namespace {

std::string time_cell(const Row* row) {
  if (row == nullptr) return "";
  if ((*row)[kKey.verified] == false) return "WRONG";
  if (row->has(kKey.time_ns)) return figure_text(row, kKey.time_ns, duration_text);
  return row->has(kKey.verified) ? "ok" : "-";
}

Table cpu_layer_table(const Contest& contest, bool timed) {
  Table table{{{"layer", Align::kLeft}}};
  for (const std::string& impl : contest.impls) table.columns.push_back({impl});
  if (timed) table.columns.insert(table.columns.end(), {{"fastest", Align::kLeft}, {"of peak"}});

  const auto add_line = [&table](const Entrants& entrants) {
    std::vector<std::string>& cells = table.rows.emplace_back(1, layer_text(entrants));
    for (const Row* row : entrants) cells.push_back(time_cell(row));
    if (const auto winners = fastest_with_ties(entrants); !winners.empty()) {
      cells.push_back(impls_text(winners, "="));
      cells.push_back(figure_text(winners.front(), kKey.utilization, percent_text));
    }
  };
  for (const Entrants& layer : contest.layers) add_line(layer);
  if (std::ranges::count(contest.totals, nullptr) < std::ssize(contest.totals)) {
    table.rows.emplace_back();
    add_line(contest.totals);
  }
  return table;
}

Table cpu_total_table(const Contest& contest) {
  Table table{{{"kernel", Align::kLeft},
               {"time"},
               {"spread"},
               {"GFLOP/s"},
               {"of peak"},
               {"host cycles"},
               {"workspace"},
               {"target", Align::kLeft},
               {"verified", Align::kLeft}}};
  const bool has_tokens = any_has(contest.totals, kKey.tokens_per_second);
  if (has_tokens) table.columns.push_back({"tokens/s"});
  for (const Row* row : contest.totals) {
    if (row == nullptr || !row->has(kKey.time_ns)) continue;
    table.rows.push_back(
        {(*row)[kKey.impl].value_or(""), figure_text(row, kKey.time_ns, duration_text),
         figure_text(row, kKey.time_cv, percent_text),
         figure_text(row, kKey.gflops, [](double rate) { return fmt::format("{:.1f}", rate); }),
         figure_text(row, kKey.utilization, percent_text),
         fmt::format("{} {}", count_cell(row, kKey.cycles), (*row)[kKey.cycle_source].value_or("")),
         figure_text(row, kKey.workspace_bytes, bytes_text), (*row)[kKey.simd_target].value_or(""),
         verified_text(*row)});
    if (has_tokens)
      table.rows.back().push_back(figure_text(row, kKey.tokens_per_second, rate_text));
  }
  return table;
}

// A library may be held back from outside, as OpenBLAS is by OPENBLAS_CORETYPE.
std::vector<std::string> narrower_target_notes(const Entrants& totals) {
  constexpr std::array<std::string_view, 8> kWidestFirst = {"AVX3",  "AVX2", "AVX",  "SSE4",
                                                            "SSSE3", "SSE3", "SSE2", "SCALAR"};
  const auto rank = [&](const Row* row) {
    const std::string target = row != nullptr ? (*row)[kKey.simd_target].value_or("") : "";
    return std::ranges::find(kWidestFirst, target) - kWidestFirst.begin();
  };
  std::vector<std::string> notes;
  const auto widest = std::ranges::min_element(totals, {}, rank);
  for (const Row* row : totals) {
    if (rank(row) == rank(*widest) || rank(row) == std::ssize(kWidestFirst)) continue;
    notes.push_back(
        fmt::format("{} ran on {} where {} ran on {}, so their times are no fair comparison.",
                    (*row)[kKey.impl].value_or(""), kWidestFirst[rank(row)],
                    (**widest)[kKey.impl].value_or(""), kWidestFirst[rank(*widest)]));
  }
  return notes;
}

}  // namespace

std::string host_text(const Row& row) {
  const int64_t threads = row[kKey.threads].value_or(1);
  const std::optional<std::string> target = row[kKey.forced_simd_target];
  return fmt::format("CPU kernels, {} thread{}, {}{}{}{}", threads, threads == 1 ? "" : "s",
                     row[kKey.layout].value_or("nhwc"),
                     row.has(kKey.epilogue) ? ", with " + *row[kKey.epilogue] : "",
                     row[kKey.cold] == true ? ", cold caches" : "",
                     target ? ", held to " + *target : "");
}

Sections cpu_sections(const Contest& contest) {
  const bool timed = std::ranges::any_of(contest.layers, [](const Entrants& layer) {
    return !winners_by(layer, kKey.time_ns).empty();
  });
  std::vector<std::string> notes = trouble_notes(contest);
  if (timed) std::ranges::move(narrower_target_notes(contest.totals), std::back_inserter(notes));
  const std::vector<const Row*> winners = fastest_with_ties(contest.totals);
  const std::string margin = margin_over_the_rest(contest.totals, winners);
  if (winners.size() > 1 || !margin.empty()) {
    notes.push_back(fmt::format("Fastest CPU kernel: {}{}, {}{}.", impls_text(winners, " and "),
                                winners.size() > 1 ? " tie" : "",
                                figure_text(winners.front(), kKey.time_ns, duration_text),
                                margin.empty() ? "" : "; " + margin));
  }
  if (const std::string duel = auto_duel_text(contest.totals); !duel.empty())
    notes.push_back(duel + '.');
  const Row& row = *contest.settings;
  return {{workload_text(row) + ": " + host_text(row), cpu_layer_table(contest, timed)},
          {"", cpu_total_table(contest), notes}};
}

}  // namespace systolab
