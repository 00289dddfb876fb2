// Every CPU implementation against the reference.
#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "kernels/automatic.h"
#include "kernels/direct/direct.h"
#include "kernels/host/cpu.h"
#include "kernels/host/simd_target.h"
#include "kernels/img2col/img2col.h"
#include "kernels/int8/extreme_operands.h"
#include "kernels/onednn/onednn.h"
#include "kernels/tensor/testing/random_layers.h"

namespace systolab {
namespace {

struct Contender {
  const char* name;
  std::unique_ptr<Convolution> (*make)(const ConvProblem&);
  bool follows_target;  // a library keeps the instruction set that it began with
  bool takes_int8;
  int random_cases;
};

std::ostream& operator<<(std::ostream& out, const Contender& contender) {
  return out << contender.name;
}

class EveryKernel : public ::testing::TestWithParam<Contender> {
 protected:
  void SetUp() override {
    try {
      GetParam().make(ConvTester().problem());
    } catch (const Unsupported& reason) {
      GTEST_SKIP() << reason.what();
    }
  }

  void TearDown() override { force_simd_target(""); }

  static std::vector<std::string> targets() {
    return GetParam().follows_target ? simd_targets() : std::vector<std::string>{""};
  }

  // In each type and layout, on each target.
  static void check(ConvTester tester) {
    for (const std::string& target : targets()) {
      force_simd_target(target);
      for (const DType dtype : {DType::kF32, DType::kI8}) {
        if (dtype == DType::kI8 && !GetParam().takes_int8) continue;
        for (const Layout layout : {Layout::kNhwc, Layout::kNchw}) {
          EXPECT_TRUE(tester.dtype(dtype).layout(layout).check(GetParam().make)) << target;
        }
      }
    }
  }
};

TEST_P(EveryKernel, EqualsTheReferenceOnRandomLayers) {
  RandomLayers layers(1);
  for (const std::string& target : targets()) {
    force_simd_target(target);
    for (int i = 0; i < GetParam().random_cases; ++i) {
      ConvTester tester = layers.next();
      if (!GetParam().takes_int8) tester.dtype(DType::kF32);
      ASSERT_TRUE(tester.epilogue(static_cast<Epilogue>(i % 3)).check(GetParam().make)) << target;
    }
  }
}

TEST_P(EveryKernel, StrideLeavesInputOver) {
  check(ConvTester().size(30, 29).channels(3).filters(5).kernel(7, 7).stride(4, 4));
}

TEST_P(EveryKernel, AxesKeepTheirOwnStrideAndDilation) {
  check(ConvTester().size(11, 19).channels(4).filters(9).kernel(3, 3).stride(3, 1));
  check(ConvTester().size(11, 19).channels(4).filters(9).kernel(3, 3).stride(1, 2));
  check(ConvTester().size(5, 7).kernel(2, 2).dilation(3, 1));
  check(ConvTester().size(5, 7).kernel(2, 2).dilation(1, 3));
}

TEST_P(EveryKernel, PointwiseWithStrideOrPaddingIsNoPlainProduct) {
  const auto pointwise = ConvTester().size(7, 8).channels(5).filters(11);
  check(pointwise);
  check(ConvTester(pointwise).stride(2, 3));
  check(ConvTester(pointwise).pad(0, 2, 1, 0));
  check(ConvTester(pointwise).size(3, 3).stride(2, 2).pad(1));  // as many outputs as inputs
}

TEST_P(EveryKernel, EachGroupHasItsOwnChannelsAndWeights) {
  for (const auto& [groups, channels, filters] : std::vector<std::array<int, 3>>{
           {3, 1, 1}, {37, 1, 1}, {9, 1, 2}, {7, 1, 3}, {9, 4, 4}, {3, 5, 2}, {2, 3, 19}}) {
    check(ConvTester()
              .size(6, 5)
              .kernel(3, 3)
              .pad(1)
              .groups(groups)
              .channels(int64_t{groups} * channels)
              .filters(int64_t{groups} * filters));
  }
}

TEST_P(EveryKernel, SomeOutputsSeeOnlyPadding) {
  check(ConvTester().size(2, 3).channels(3).filters(4).kernel(2, 2).pad(4, 3, 2, 5));
  check(
      ConvTester().size(1, 1).channels(2).filters(2).groups(2).kernel(2, 2).dilation(3, 3).pad(2));
}

TEST_P(EveryKernel, MatrixProducts) {
  check(ConvTester().batch(1).channels(301).filters(77));
  check(ConvTester().batch(23).channels(3 * 13L).filters(3 * 21L).groups(3).threads(2));
}

TEST_P(EveryKernel, LayersThatNeedSeveralBlocks) {
  check(ConvTester().size(3, 3).channels(531).filters(67).kernel(3, 3).pad(1).threads(3));
  check(ConvTester().batch(2).size(41, 37).channels(33).filters(3).kernel(3, 3).pad(1));
}

TEST_P(EveryKernel, Int8IsExactOnExtremeOperands) {
  if (!GetParam().takes_int8) GTEST_SKIP() << "no int8";
  for (const std::string& target : targets()) {
    force_simd_target(target);
    for (const ConvTester& layer : layers_around_float_limits()) {
      EXPECT_TRUE(is_exact_on_extremes(layer, *GetParam().make(layer.problem()))) << target;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Cpu, EveryKernel,
    ::testing::Values(Contender{"direct", make_direct, true, true, 400},
                      Contender{"img2col_openblas", make_img2col_openblas, false, false, 200},
                      Contender{"img2col_eigen", make_img2col_eigen, true, true, 100},
                      Contender{"onednn", make_onednn, false, true, 60},
                      Contender{"automatic", make_auto, false, true, 60},
                      Contender{"onednn_automatic", make_onednn_auto, false, true, 20}),
    ::testing::PrintToStringParamName());

TEST(Int8, TheLongestSumIsExact) {
  auto tester = ConvTester().dtype(DType::kI8).channels(kMaxInt8Taps).filters(2);
  for (const int value : {-128, 127}) {
    tester.inputs(value, value).weights(value, value);
    EXPECT_TRUE(tester.check(make_direct));
    EXPECT_TRUE(tester.check(make_img2col_eigen));
  }
}

TEST(Direct, VastStridesAndPaddingsCostNothing) {
  constexpr int64_t kVast = 1'000'000'000;
  for (const Layout layout : {Layout::kNhwc, Layout::kNchw}) {
    auto tester = ConvTester().layout(layout).size(3, 3).channels(4).filters(4).kernel(2, 2);
    tester.pad(kVast).stride(kVast, kVast).dilation(kVast, 1);
    EXPECT_TRUE(tester.check(make_direct));
    EXPECT_TRUE(tester.groups(4).check(make_direct));
    EXPECT_TRUE(tester.check(make_img2col_eigen));
  }
}

void check_every_variant(ConvTester tester) {
  for (const std::string& target : simd_targets()) {
    force_simd_target(target);
    for (const KernelVariant& variant : direct_variants(tester.problem())) {
      EXPECT_TRUE(tester.check(*variant.make(tester.problem()))) << target << ' ' << variant.name;
    }
  }
  force_simd_target("");
}

TEST(Direct, SlidesOverDepthwiseLayers) {
  RandomLayers layers(4);
  for (int i = 0; i < 120; ++i) {
    ConvTester tester = layers.next_depthwise_3x3().epilogue(static_cast<Epilogue>(i % 3));
    if (i % 5 == 0) tester.size(3 + i / 2, 70 - i / 2);  // several bands, strips and patches
    check_every_variant(tester.dtype(i % 2 == 0 ? DType::kF32 : DType::kI8));
  }
}

TEST(Direct, SlidesOverPlanesSmallerThanTheirPadding) {
  auto tester = ConvTester().layout(Layout::kNchw).channels(5).filters(5).groups(5).kernel(3, 3);
  for (const int64_t stride : {1, 2}) {
    for (const int threads : {1, 4}) {
      tester.stride(stride, stride).threads(threads);
      check_every_variant(tester.size(1, 1).pad(2));
      check_every_variant(tester.size(3, 1).pad(0, 0, 0, 2));
    }
  }
}

// A plane's rows are read with their neighbours where the padding is.
TEST(Direct, AnInfinityReachesOnlyTheWindowsThatHoldIt) {
  constexpr int64_t kSide = 5, kPlane = kSide * kSide;
  auto tester = ConvTester().layout(Layout::kNchw).size(kSide, kSide).kernel(3, 3).pad(1);
  const ConvProblem problem = tester.channels(3).filters(3).groups(3).problem();
  Tensor input(DType::kF32, problem.shape.input_dims(problem.layout));
  Tensor weights(DType::kF32, problem.shape.weight_dims());
  Tensor output(DType::kF32, problem.shape.output_dims(problem.layout));
  std::ranges::fill(weights.values<float>(), 1.0F);
  for (const KernelVariant& variant : direct_variants(problem)) {
    const auto kernel = variant.make(problem);
    kernel->prepare(weights);
    for (const auto& [pixel, windows] :
         {std::pair<int64_t, int>{0, 4}, {2 * kSide, 6}, {3 * kSide - 1, 6}, {kPlane - 1, 4}}) {
      input.data<float>()[kPlane + pixel] = HUGE_VALF;
      kernel->run(input, output);
      input.data<float>()[kPlane + pixel] = 0;
      EXPECT_EQ(std::ranges::count(output.values<float>(), HUGE_VALF), windows) << variant.name;
      EXPECT_EQ(std::ranges::count(output.values<float>(), 0.0F), 3 * kPlane - windows);
    }
  }
}

TEST(Direct, PixelLanesCoverPlanesOfSeveralBlocks) {
  auto tester = ConvTester().layout(Layout::kNchw).batch(2).size(37, 29).channels(70).filters(13);
  check_every_variant(tester.epilogue(Epilogue::kBiasRelu));
  check_every_variant(tester.stride(2, 1).threads(3));
  check_every_variant(tester.stride(1, 3).threads(1));
  check_every_variant(tester.stride(1, 1).channels(5).kernel(3, 4).pad(1, 2, 0, 1));
  check_every_variant(tester.dtype(DType::kBf16).stride(2, 2).threads(3));
  check_every_variant(tester.stride(1, 1).channels(21).kernel(1, 1).pad(0));
}

TEST(Direct, TakesFewFiltersInEachType) {
  for (const DType dtype : {DType::kF32, DType::kBf16, DType::kI8}) {
    auto tester = ConvTester().dtype(dtype).size(4, 5);
    for (int64_t filters = 1; filters <= 72; filters += filters < 33 ? 3 : 13) {
      const int64_t side = 1 + filters % 3;
      tester.filters(filters).channels(side == 1 ? 64 : 7 + filters % 2).kernel(side, side);
      check_every_variant(tester.pad(side / 2).epilogue(static_cast<Epilogue>(filters / 3 % 3)));
      check_every_variant(tester.channels(40).kernel(1, 1).pad(0));
    }
    // Several chunks of channels, whose sums pass through the output.
    check_every_variant(tester.filters(24).channels(1400).kernel(3, 3).pad(1).threads(2));
  }
}

TEST(Direct, PadsFewFiltersToHalfAVectorWithAvx512) {
  if (simd_vector_bytes() != 64) GTEST_SKIP() << "needs AVX-512";
  const auto tester = ConvTester().size(4, 5).channels(96).filters(24);
  EXPECT_EQ(make_direct(tester.problem())->info().packed_weight_bytes, 4 * 96 * 24);
}

TEST(Direct, EveryVariantFusesItsEpilogue) {
  RandomLayers layers(6);
  for (const std::string& target : simd_targets()) {
    force_simd_target(target);
    for (int i = 0; i < 150; ++i) {
      ConvTester tester = i % 5 == 0   ? layers.next_pointwise()
                          : i % 5 == 1 ? layers.next_depthwise_3x3()
                                       : layers.next();
      tester.epilogue(static_cast<Epilogue>(i % 3));
      if (i % 2 == 0) tester.dtype(DType::kBf16);
      for (const KernelVariant& variant : direct_variants(tester.problem())) {
        const auto kernel = variant.make(tester.problem());
        ASSERT_TRUE(kernel->info().fuses_epilogue);
        ASSERT_TRUE(tester.check(*kernel)) << target << ' ' << variant.name;
      }
    }
  }
  force_simd_target("");
}

TEST(Direct, StreamsTheWeightsOfOnePixel) {
  auto tester = ConvTester().channels(2052).filters(cache_sizes().level2 / 2048 + 3);
  EXPECT_TRUE(tester.epilogue(Epilogue::kBiasRelu).check(make_direct));
  EXPECT_TRUE(tester.dtype(DType::kBf16).check(make_direct));
  EXPECT_TRUE(tester.dtype(DType::kI8).check(make_direct));
}

TEST(Direct, KeepsBf16WeightsNarrowWhereFewPixelsUseThem) {
  for (const std::string& target : simd_targets()) {
    force_simd_target(target);
    auto tester = ConvTester().dtype(DType::kBf16).batch(5).channels(70).filters(192);
    EXPECT_EQ(make_direct(tester.problem())->info().packed_weight_bytes, 2 * 70 * 192) << target;
    EXPECT_TRUE(tester.check(make_direct)) << target;
  }
  force_simd_target("");
}

TEST(Img2col, CopiesNothingOfAPlainPointwiseLayerAndOnlyStripsOfOthers) {
  auto tester = ConvTester().size(224, 224).channels(64).filters(64);
  EXPECT_EQ(make_img2col_eigen(tester.problem())->info().workspace_bytes, 0);
  const ConvProblem problem = tester.kernel(3, 3).problem();
  const int64_t strip = make_img2col_eigen(problem)->info().workspace_bytes;
  EXPECT_GT(strip, 0);
  EXPECT_LT(strip, problem.shape.m() * problem.shape.k() * 4 / 10);
}

}  // namespace
}  // namespace systolab
