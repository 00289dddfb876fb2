#include "sim/stepped/stepped_array.h"

#include <gtest/gtest.h>
#include <hwy/highway.h>

#include <map>
#include <utility>

#include "base/error.h"
#include "base/interrupt_hook.h"
#include "sim/hardware/mapping.h"
#include "sim/stepped/test_cases.h"

namespace systolab {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr int kWitnessedCases = 500, kLeastOfEachFeature = 1, kRoundsOfEachKind = 3;
#else
constexpr int kWitnessedCases = 10'000, kLeastOfEachFeature = 21, kRoundsOfEachKind = 15;
#endif

void check_against(const SteppedCase& c, const LayerCost& modelled) {
  const auto array = make_stepped_array(c.problem(), c.design, c.placement, modelled);
  EXPECT_TRUE(c.check(*array)) << c.text(modelled.schedule);
  require_agreement(array->counts(), modelled);
}

void expect_agreement(const SteppedCase& c, const LayerCost& modelled) {
  EXPECT_NO_THROW(check_against(c, modelled)) << c.text(modelled.schedule);
}

void check_against_model(const SteppedCase& c) { expect_agreement(c, c.model()); }

TEST(SteppedArray, EqualsReferenceAndModelOnEveryTarget) {
  RandomCases cases(1);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    const ConvProblem any = ConvTester().problem();
    EXPECT_EQ(make_stepped_array(any, {}, kDataflows[0])->info().simd_target,
              hwy::TargetName(target));
    for (int i = 0; i < 200 && !HasFailure(); ++i) {
      DrawnCase c = random_stepped_case(cases);
      if (i % 2 == 0) {
        const Hardware drawn =
            std::exchange(c.design.hardware, cases.design().hardware);  // no limits
        c.design.hardware.arrays = drawn.arrays;
        c.design.hardware.skip_sparsity = drawn.skip_sparsity;
        c.stated = {};
      }
      check_against_model(c);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(SteppedArray, EqualsReferenceAndModelOnAnyHardwareAndSchedule) {
  RandomCases cases(2);
  std::map<std::string, int> seen;
  for (int i = 0; i < kWitnessedCases && !HasFailure(); ++i) {
    const DrawnCase c = random_stepped_case(cases, cases.one_in(6));
    const LayerCost& cost = c.modelled;
    expect_agreement(c, cost);
    const Schedule& schedule = cost.schedule;
    const auto note = [&](const std::string& what, bool holds) { seen[what] += holds ? 1 : 0; };
    note("searched", c.was_searched);
    note("spills", schedule.spills);
    note("sums in the PEs", schedule.sums_stay_in_pes);
    note("sums in the buffer", cost.room.sum_bytes > 0);
    note("single buffering", !schedule.double_buffered);
    note("drains tiles", schedule.drains_tiles);
    note("some inputs kept", schedule.keep_inputs > 0 && schedule.keep_inputs < kLoopCount);
    const bool is_cut = schedule.tile != loop_lengths(c.problem().shape);
    note("preloaded, for several tiles", schedule.preloads_weights && is_cut);
    note("preloaded, in a shared buffer",
         schedule.preloads_weights && c.design.hardware.shared_buffer);
    note("control", cost.cycles.control > 0);
    const bool skips = c.design.hardware.skip_sparsity && !c.sparsity.is_dense();
    const bool cuts_k = schedule.tile[kChannelLoop] < c.problem().shape.group_channels();
    const std::string dataflow(name_of(c.design.dataflow));
    note(dataflow + " skips zeros, with K cut", skips && cuts_k);
    note(dataflow + " in 3-D, with zeros skipped", skips && c.problem().shape.is_3d());
    for (const Axis axis : kAxes) {
      note(fmt::format("{} splits {}", dataflow, "GMNK"[axis]), schedule.split[axis] > 1);
    }
    note("K split, with sums in the PEs", schedule.split[kKAxis] > 1 && schedule.sums_stay_in_pes);
    note("K split, with spills", schedule.split[kKAxis] > 1 && schedule.spills);
  }
  for (const auto& [what, count] : seen) {
    RecordProperty(what, count);
    EXPECT_GE(count, kLeastOfEachFeature) << what;
  }
}

TEST(SteppedArray, EqualsReferenceAndModelInEveryTypeSparsityAndCountOfArrays) {
  enum class Zeros { kNone, kMultiplied, kSkipped };
  RandomCases cases(3);
  int checked = 0;
  for (const Precision& precision : all_precisions()) {
    for (const Zeros zeros : {Zeros::kNone, Zeros::kMultiplied, Zeros::kSkipped}) {
      for (const int64_t arrays : {1, 2, 3, 4, 8}) {
        for (int round = 0; round < kRoundsOfEachKind && !HasFailure(); ++round, ++checked) {
          const DrawnCase c = random_stepped_case(cases, false, [&](SteppedCase& drawn) {
            drawn.design.precision = precision;
            drawn.design.dataflow = kDataflows[round % 3];
            drawn.design.hardware.arrays = arrays;
            drawn.design.hardware.skip_sparsity = zeros == Zeros::kSkipped;
            drawn.sparsity = zeros == Zeros::kNone ? Sparsity{} : cases.sparsity();
          });
          expect_agreement(c, c.modelled);
        }
      }
    }
  }
  RecordProperty("cases", checked);
}

// Long enough for several batches of ticks, and wide enough for several blocks of a gather.
TEST(SteppedArray, EqualsReferenceAndModelOnLargerLayersWithThreads) {
  RandomCases cases(6);
  for (int i = 0; i < 36 && !HasFailure(); ++i) {
    const bool is_threaded = i < 9;
    SteppedCase c{.design = cases.design()};
    c.tester = (i % 2 == 0 ? ConvTester().size(13, 11).channels(18).filters(20).kernel(5, 4).pad(2)
                           : ConvTester().size(5, 4).channels(40).filters(300).groups(2))

                   .threads(is_threaded ? 2 : 1);
    c.design.hardware.rows = cases.between(is_threaded ? 30 : 8, 40);
    c.design.hardware.cols = cases.between(is_threaded ? 30 : 8, 40);
    if (!is_threaded) cases.add_overheads(c.design.hardware);
    if (cases.one_in(2)) c.design.hardware.dram_bandwidth = 64;
    if (i % 3 == 0) c.sparsity = cases.sparsity();
    c.design.hardware.skip_sparsity = true;
    c.design.hardware.arrays = cases.between(1, 4);
    c.stated = cases.schedule(c.problem().shape, is_threaded ? 2 : 20);
    c.stated.split = cases.split(c.design.hardware.arrays);
    check_against_model(c);
  }
}

// Waves then pass from band to band, and batches of ticks end in every phase of a fold.
TEST(SteppedArray, EqualsReferenceAndModelOnTallAndWideArraysOnEveryTarget) {
  RandomCases cases(7);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (int i = 0; i < 12 && !HasFailure(); ++i) {
      SteppedCase c{
          .tester =
              ConvTester().size(cases.between(5, 16), 9).channels(40).filters(150).kernel(3, 3),
          .design = cases.design()};
      c.design.hardware.rows = cases.between(33, 100);
      c.design.hardware.cols = cases.between(17, 50);
      check_against_model(c);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(SteppedArray, ManyColumnsKeepShortStreams) {
  SteppedCase c{.tester = ConvTester().size(128, 128).channels(16).filters(2),
                .design = {{.rows = 4, .cols = 1024, .skip_sparsity = true}, kDataflows[2]},
                .sparsity = {1, 16}};
  c.design.hardware.arrays = 16;
  const auto array = make_stepped_array(c.problem(), c.design.hardware, c.design.dataflow);
  EXPECT_LT(array->info().workspace_bytes, 200 << 20);
  c.design.hardware.arrays = 2;
  check_against_model(c);
}

// A PE that multiplied the whole block by zeros and a weight would give NaN.
TEST(SteppedArray, APeThatSkipsZerosNeverTouchesTheirInputs) {
  constexpr int64_t kPixels = 5, kTaps = 14;
  const ConvProblem problem{ConvShape::matmul(kPixels, 1, kTaps).with_sparsity({2, 4})};
  Tensor input(DType::kF32, {kPixels, kTaps}), weights(DType::kF32, {1, kTaps});
  std::ranges::copy(std::array{0, 1, 0, 2, 3, 4, 0, 0, 0, 0, 5, 6, 7, 8}, weights.data<float>());
  for (int64_t i = 0; i < input.size(); ++i) {
    input.data<float>()[i] = weights.data<float>()[i % kTaps] == 0 ? NAN : 1;
  }
  for (const Dataflow dataflow : kDataflows) {
    for (const bool skips : {false, true}) {
      const auto array =
          make_stepped_array(problem, {.rows = 3, .cols = 2, .skip_sparsity = skips}, dataflow);
      Tensor output(DType::kF32, {kPixels, 1});
      array->prepare(weights);
      array->run(input, output);
      for (const float sum : output.values<float>())
        EXPECT_TRUE(skips ? sum == 36 : std::isnan(sum));
      if (!skips) continue;
      Tensor broken = weights.clone();
      broken.data<float>()[0] = 1;
      EXPECT_THROW(array->prepare(broken), InputError);
    }
  }
}

TEST(SteppedArray, TilesThatCutABlockAreAMismatch) {
  const SteppedCase c{
      .tester = ConvTester().channels(12), .design = {{.skip_sparsity = true}}, .sparsity = {2, 4}};
  LayerCost wrong = c.model();
  wrong.schedule.tile[kChannelLoop] = 6;
  EXPECT_THROW(make_stepped_array(c.problem(), c.design, {}, wrong), Mismatch);
}

TEST(SteppedArray, ABufferOneElementTooSmallIsAMismatch) {
  SteppedCase c{.tester = ConvTester().size(8, 8).channels(4).filters(6).kernel(3, 3).pad(1),
                .design = {{.rows = 4, .cols = 4, .dram_bandwidth = 4, .buffer_reuse = false}}};
  c.stated = {.tile = {1, 4, 4, 3, 2, 3, 3}, .order = parse_loop_order("kmn", "loop_order")};
  for (const Dataflow dataflow : kDataflows) {
    c.design.dataflow = dataflow;
    const LayerCost modelled = c.model();
    expect_agreement(c, modelled);
    const auto sums =
        dataflow == Dataflow::kOutputStationary ? &Room::sum_bytes : &Room::accumulator_depth;
    for (const auto part : {&Room::input_bytes, &Room::weight_bytes, &Room::result_bytes, sums}) {
      LayerCost understated = modelled;
      --(understated.room.*part);
      EXPECT_THROW(check_against(c, understated), Mismatch);
    }
  }
}

TEST(SteppedArray, APreloadNeedsRoomForAllWeightsAndHardwareThatAllowsIt) {
  SteppedCase c{.tester = ConvTester().size(8, 8).channels(8).filters(8),
                .design = {{.dram_bandwidth = 4, .weight_buffer_kib = 1, .weight_preload = 0.25}}};
  c.stated.tile = {1, 4, 4, 3, 2, 1, 1};
  const LayerCost modelled = c.model();
  ASSERT_TRUE(modelled.schedule.preloads_weights);
  expect_agreement(c, modelled);
  LayerCost understated = modelled;
  --understated.room.weight_bytes;
  EXPECT_THROW(check_against(c, understated), Mismatch);
  for (const double share : {0.0, 0.24}) {
    c.design.hardware.weight_preload = share;
    EXPECT_THROW(check_against(c, modelled), Mismatch);
  }
}

TEST(SteppedArray, KeepingMoreThanThereIsRoomForIsAMismatch) {
  SteppedCase c{.tester = ConvTester().size(8, 8).channels(4).filters(6).kernel(3, 3),
                .design = {{.buffer_reuse = false}}};
  c.stated.tile = {1, 2, 2, 2, 4, 3, 3};
  for (const auto keep : {&Schedule::keep_inputs, &Schedule::keep_weights}) {
    LayerCost wrong = c.model();
    wrong.schedule.*keep = 0;
    const auto array = make_stepped_array(c.problem(), c.design, {}, wrong);
    EXPECT_THROW(static_cast<void>(c.check(*array)), Mismatch);
  }
}

TEST(SteppedArray, RoomThatTheModelHidesOrTheHardwareLacksIsAMismatch) {
  SteppedCase c{.tester = ConvTester().size(8, 8).channels(4).filters(6)};
  const LayerCost modelled = c.model();
  for (const auto part :
       {&Storage::buffer_bytes, &Storage::weight_buffer_bytes, &Storage::accumulator_bytes}) {
    LayerCost understated = modelled;
    --(understated.storage.*part);
    EXPECT_THROW(check_against(c, understated), Mismatch);
  }
  c.design.hardware.buffer_kib = static_cast<double>(modelled.storage.buffer_bytes - 1) / 1024;
  EXPECT_THROW(check_against(c, modelled), Mismatch);
}

TEST(SteppedArray, TakesNoTimeOverWaitsOfBillionsOfCycles) {
  const Hardware slow_link{.rows = 4, .cols = 4, .dram_bandwidth = 1e-7, .buffer_kib = 0.5};
  const Hardware slow_host{.issue_cycles = 1e10, .tile_cycles = 1e12, .launch_cycles = 1e11};
  for (const Dataflow dataflow : kDataflows) {
    for (const Hardware& hardware : {slow_link, slow_host}) {
      check_against_model({.tester = ConvTester().size(6, 6).channels(5).filters(9).kernel(3, 3),
                           .design = {hardware, dataflow}});
    }
  }
}

TEST(SteppedArray, RunsRightAfterAnInterruptedRun) {
  RandomCases cases(7);
  for (int i = 0; i < 100 && !HasFailure(); ++i) {
    const DrawnCase c = random_stepped_case(cases);
    const auto array = make_stepped_array(c.problem(), c.design, {}, c.modelled);
    interrupt_hook = [] { throw std::logic_error("interrupted"); };
    EXPECT_THROW(static_cast<void>(c.check(*array)), std::logic_error);
    interrupt_hook = nullptr;
    EXPECT_TRUE(c.check(*array));
    EXPECT_NO_THROW(require_agreement(array->counts(), c.modelled));
  }
}

TEST(SteppedArray, RefusesASidePastTheLimit) {
  EXPECT_THROW(make_stepped_array(ConvTester().problem(), {.rows = 1025}, kDataflows[0]),
               InputError);
}

TEST(SteppedArray, OneCycleOrByteOfDisagreementIsAMismatch) {
  const LayerCost cost = model_layer(ConvShape::matmul(4, 2, 8), {});
  SteppedCounts counts{cost.cycles.total(), 0, cost.folds, cost.accesses, 0, cost.dram_bytes};
  EXPECT_NO_THROW(require_agreement(counts, cost));
  auto& [inputs, weights, outputs, partial_sums] = counts.dram_bytes;
  for (int64_t* count : {&counts.cycles, &counts.stall_cycles, &counts.control_cycles,
                         &counts.folds, &inputs, &weights, &outputs, &partial_sums}) {
    ++*count;
    EXPECT_THROW(require_agreement(counts, cost), Mismatch);
    --*count;
  }
}

}  // namespace
}  // namespace systolab
