#include "kernels/onednn/candidates.h"

#include <gtest/gtest.h>

#include "kernels/direct/direct.h"
#include "kernels/host/simd_target.h"
#include "kernels/int8/extreme_operands.h"
#include "kernels/int8/worst_case.h"
#include "kernels/lowered/lowered.h"
#include "kernels/onednn/onednn.h"
#include "kernels/tensor/testing/random_layers.h"
#include "kernels/tensor/testing/random_shapes.h"

namespace systolab {
namespace {

std::string faults_of_choices() {
  std::string faults;
  for (const ConvTester& layer : layers_around_float_limits()) {
    int choices = 0;
    for (const Candidate& candidate : onednn_candidates(layer.problem(), OneDnnMode::kDirect)) {
      if (!may_be_chosen(candidate)) continue;
      const auto result = is_exact_on_extremes(layer, *candidate.make());
      if (!result) faults += fmt::format("choice {}: {}\n", choices, result.message());
      ++choices;
    }
    if (choices == 0) faults += fmt::format("no choice for {}\n", layer.describe());
  }
  return faults;
}

TEST(OneDnnTrial, EveryKernelThatItCanPickIsExactOnEachTarget) {
#ifdef __x86_64__
  // oneDNN keeps the instruction set that it began with, so each target has a process of its own.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  std::vector<std::string> targets = simd_targets();
  targets.emplace_back();  // no limit, which alone allows AMX
  for (const std::string& target : targets) {
    const auto run_and_exit = [&] {
      force_simd_target(target);
      const std::string faults = faults_of_choices();
      fmt::print(stderr, "{}", faults);
      std::exit(faults.empty() ? 0 : 1);
    };
    EXPECT_EXIT(run_and_exit(), ::testing::ExitedWithCode(0), "") << target;
  }
#else
  EXPECT_EQ(faults_of_choices(), "");
#endif
}

TEST(OneDnnTrial, EveryKernelIsRightWhereBothLayoutsAreTheSameBytes) {
  for (ConvTester layer :
       {ConvTester().batch(2).channels(24).filters(3), ConvTester().size(6, 7).kernel(3, 3),
        ConvTester().size(3, 3).kernel(3, 3).filters(16),
        ConvTester().channels(16).kernel(3, 3).pad(2)}) {
    for (const Layout layout : {Layout::kNchw, Layout::kNhwc}) {
      const ConvProblem problem = layer.layout(layout).problem();
      for (const Candidate& candidate : onednn_candidates(problem, OneDnnMode::kDirect)) {
        EXPECT_TRUE(layer.check(*candidate.make()));
      }
    }
  }
}

TEST(OneDnnTrial, EveryKernelIsRightOn3dAndTransposedLayers) {
  static RandomShapes shapes(1, 7, 20);  // a repeat of the test draws others
  for (int i = 0; i < 12; ++i) {
    const ConvTester layer = ConvTester(shapes.next_unusual())
                                 .layout(i % 2 == 0 ? Layout::kNhwc : Layout::kNchw)
                                 .dtype(i % 4 < 2 ? DType::kF32 : DType::kI8);
    for (const Candidate& candidate : onednn_candidates(layer.problem(), OneDnnMode::kDirect)) {
      if (!may_be_chosen(candidate)) continue;
      EXPECT_TRUE(layer.check(*candidate.make()));
    }
  }
}

TEST(OneDnnTrial, ItsChoiceIsRightOn3dAndTransposedLayers) {
  RandomShapes shapes(3);
  for (int i = 0; i < 16; ++i) {
    EXPECT_TRUE(ConvTester(shapes.next_unusual())
                    .layout(i % 2 == 0 ? Layout::kNhwc : Layout::kNchw)
                    .dtype(i % 4 < 2 ? DType::kF32 : DType::kI8)
                    .threads(i % 15 == 0 ? 2 : 1)
                    .check(make_onednn));
  }
}

TEST(OneDnnTrial, AdmitsAnExactKernelOn3dAndTransposedLayers) {
  RandomShapes shapes(2, 3, 200);
  for (int i = 0; i < 20; ++i) {
    const ConvTester layer =
        ConvTester(shapes.next_unusual()).groups(1).filters(2).dtype(DType::kI8);
    EXPECT_TRUE(is_exact_at_worst(layer.problem(), *make_lowered(layer.problem(), make_direct)))
        << layer.describe();
  }
}

TEST(OneDnnTrial, AdmitsAnExactKernelOnAnyLayer) {
  RandomLayers random(5);
  std::vector<ConvTester> layers = layers_around_float_limits();
  for (int i = 0; i < 100; ++i) layers.push_back(random.next().dtype(DType::kI8));
  for (const ConvTester& layer : layers) {
    EXPECT_TRUE(is_exact_at_worst(layer.problem(), *make_direct(layer.problem())))
        << layer.describe();
  }
}

TEST(OneDnnTrial, EveryKernelIsRightWithAnEpilogue) {
  RandomLayers layers(7);
  for (int i = 0; i < 12; ++i) {
    ConvTester layer = (i % 3 == 0 ? layers.next_pointwise() : layers.next()).threads(1);
    layer.epilogue(i % 2 == 0 ? Epilogue::kBias : Epilogue::kBiasRelu);
    if (i % 4 == 3) layer.dtype(DType::kBf16);
    for (const Candidate& candidate : onednn_candidates(layer.problem(), OneDnnMode::kDirect)) {
      if (!may_be_chosen(candidate)) continue;
      EXPECT_TRUE(layer.check(*candidate.make())) << candidate.variant;
    }
  }
}

TEST(OneDnnWinograd, KeepsItsBound) {
  RandomLayers layers(3);
  int checked = 0;
  for (int i = 0; i < 30; ++i) {
    try {
      EXPECT_TRUE(
          layers.next_3x3().epilogue(static_cast<Epilogue>(i % 3)).check(make_onednn_winograd));
      ++checked;
    } catch (const Unsupported&) {
      // It takes only some paddings and channel counts, and only on AVX-512.
    }
  }
  if (checked == 0) GTEST_SKIP() << "oneDNN has no Winograd kernel here";
}

TEST(OneDnnTrial, TheLongestInt8SumIsExact) {
  const auto layer = ConvTester().dtype(DType::kI8).channels(kMaxInt8Taps).filters(2);
  EXPECT_TRUE(is_exact_on_extremes(layer, *make_onednn(layer.problem())));
}

}  // namespace
}  // namespace systolab
