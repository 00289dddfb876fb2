#include "kernels/tensor/precision.h"
#include "sim/stepped/pe_kernel.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/stepped/pe_kernel_simd.cc"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/highway.h>

#include "sim/stepped/dense_pes-inl.h"
#include "sim/stepped/selecting_row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace systolab::HWY_NAMESPACE {
namespace {

template <typename T>
void feed_top(const TopFeed& top_feed) {
  const TopFeed feed = top_feed;  // a copy, which the stores below can't alias
  const hn::ScalableTag<T> tag;
  const hn::RebindToSigned<decltype(tag)> ints;
  const auto all = [&](int64_t value)
                       HWY_ATTR { return hn::Set(ints, static_cast<int32_t>(value)); };
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  const auto behind = hn::Sub(all(feed.left_lane), hn::Iota(ints, 0));
  const auto in_run = hn::And(hn::Gt(behind, all(-1)), hn::Lt(behind, all(feed.cols)));
  // Counted from the first tick, so that 32 bits hold them however long the stream is.
  const auto before = hn::Sub(behind, all(std::min(feed.first_step, lanes) + 1));
  const auto after = hn::IfThenElseZero(
      in_run, hn::Add(behind, all(std::min(feed.steps - feed.first_step, feed.ticks))));
  const T* source = static_cast<const T*>(feed.source);
  for (int64_t tick = 0; tick < feed.ticks; ++tick) {
    T* cell = static_cast<T*>(feed.stream) + tick * lanes;
    // The next fold's, since no hardware prefetcher follows short runs that are read backward.
    __builtin_prefetch(source + tick * feed.source_step + feed.ahead);
    const auto takes = hn::And(hn::Gt(all(tick), before), hn::Lt(all(tick), after));
    hn::Store(hn::IfThenElse(hn::RebindMask(tag, takes),
                             hn::LoadU(tag, source + tick * feed.source_step), hn::Load(tag, cell)),
              tag, cell);
  }
}

template <typename T>
void accumulate(const void* stream, void* sums, int64_t ticks) {
  const hn::ScalableTag<T> tag;
  for (size_t i = 0; i < static_cast<size_t>(ticks) * hn::Lanes(tag); i += hn::Lanes(tag)) {
    T* sum = static_cast<T*>(sums) + i;
    hn::Store(hn::Add(hn::Load(tag, sum), hn::Load(tag, static_cast<const T*>(stream) + i)), tag,
              sum);
  }
}

template <typename T, bool HoldsSums>
PeKernel kernel_of(bool selects) {
  return {selects ? advance_selecting_strips<T, HoldsSums> : advance_dense_strips<T, HoldsSums>,
          feed_top<T>, accumulate<T>, static_cast<int64_t>(hn::Lanes(hn::ScalableTag<T>())),
          hwy::TargetName(HWY_TARGET)};
}

}  // namespace

PeKernel pe_kernel_for_target(DType operands, bool holds_sums, bool selects) {
  return visit_precision(operands, [&]<typename Sum>(auto, Sum) {
    return holds_sums ? kernel_of<Sum, true>(selects) : kernel_of<Sum, false>(selects);
  });
}

}  // namespace systolab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace systolab {

HWY_EXPORT(pe_kernel_for_target);

PeKernel pe_kernel(DType operands, bool holds_sums, bool selects) {
  return HWY_DYNAMIC_DISPATCH(pe_kernel_for_target)(operands, holds_sums, selects);
}

}  // namespace systolab
#endif
