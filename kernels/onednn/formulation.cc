#include "kernels/onednn/formulation.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <utility>

#include "kernels/host/simd_target.h"
#include "kernels/tensor/geometry.h"

namespace systolab {
namespace {

using Desc = dnnl::memory::desc;
using DataType = dnnl::memory::data_type;
using Format = dnnl::memory::format_tag;

DataType onednn_type(DType dtype) {
  if (is_float(dtype)) return element_bytes(dtype) == 2 ? DataType::bf16 : DataType::f32;
  return element_bytes(dtype) == 1 ? DataType::s8 : DataType::s32;
}

// What differs between oneDNN 2 and 3.
#if DNNL_VERSION_MAJOR >= 3
Dims dims_of(const Desc& description) { return description.get_dims(); }

void append_relu(dnnl::post_ops& steps) {
  steps.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
}

template <typename Primitive, typename... Arguments>
auto kernels_for(const dnnl::primitive_attr& attributes, const Arguments&... arguments) {
  return typename Primitive::primitive_desc(onednn_engine(), arguments..., attributes);
}

int winograd_tile_in(const Desc& /*weights*/) { return 0; }
#else
Dims dims_of(const Desc& description) { return description.dims(); }

void append_relu(dnnl::post_ops& steps) {
  steps.append_eltwise(1, dnnl::algorithm::eltwise_relu, 0, 0);
}

template <typename Primitive, typename... Arguments>
auto kernels_for(const dnnl::primitive_attr& attributes, const Arguments&... arguments) {
  return typename Primitive::primitive_desc(typename Primitive::desc(arguments...), attributes,
                                            onednn_engine());
}

int winograd_tile_in(const Desc& weights) {
  const bool is_own = weights.data.format_kind == dnnl_format_kind_wino;
  return is_own ? weights.data.format_desc.wino_desc.alpha - 2 : 0;
}
#endif

class FormulationList {
 public:
  explicit FormulationList(const ConvProblem& problem)
      : problem_(problem),
        operands_(onednn_type(problem.dtype)),
        sums_(onednn_type(output_dtype(problem.dtype))) {
    attributes_.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    dnnl::post_ops steps;
    if (problem.epilogue == Epilogue::kBiasRelu) append_relu(steps);
    attributes_.set_post_ops(steps);
  }

  void add_convolutions(const ConvParams& p, dnnl::algorithm algorithm, Arithmetic arithmetic) {
    const ConvShape shape(p);
    // Where both layouts are the same bytes, oneDNN lists other kernels for each but caches them
    // under one key, and would run one kernel on another's packed weights. So only one is asked
    // for.
    const bool alike = (p.channels == 1 || shape.input_pixels() == p.batch) &&
                       (p.filters == 1 || shape.output_pixels() == p.batch);
    const Format channels_last = shape.is_3d() ? Format::ndhwc : Format::nhwc;
    const Format ours = problem_.layout == Layout::kNhwc || alike ? channels_last
                        : shape.is_3d()                           ? Format::ncdhw
                                                                  : Format::nchw;
    Dims weights = shape.weight_dims();
    if (p.groups > 1) {
      weights[0] = shape.n();
      weights.insert(weights.begin(), p.groups);
    }
    constexpr std::array kRowMajor = {Format::abcd, Format::abcde, Format::abcdef};
    const Formulation plain = {
        .input = {shape.input_dims(Layout::kNchw), operands_, ours},
        .weights = {weights, weights_type(arithmetic), kRowMajor[weights.size() - 4]},
        .output = {shape.output_dims(Layout::kNchw), sums_, ours},
        .bias = bias_of({p.filters}, Format::a)};
    for (const Format format : {ours, Format::any, channels_last}) {
      if (p.transposed) {
        add_windowed<dnnl::deconvolution_forward>(
            plain, shape, dnnl::algorithm::deconvolution_direct, arithmetic, format);
      } else {
        add_windowed<dnnl::convolution_forward>(plain, shape, algorithm, arithmetic, format);
      }
    }
  }

  // For a plain 1x1 layer in NHWC.
  void add_products(Arithmetic arithmetic) {
    const ConvShape& shape = problem_.shape;
    const int64_t groups = shape.groups(), m = shape.m(), n = shape.n(), k = shape.k();
    const Formulation batched = {.input = {{groups, m, k}, operands_, Format::bac},
                                 .weights = {{groups, k, n}, weights_type(arithmetic), Format::acb},
                                 .output = {{groups, m, n}, sums_, Format::bac},
                                 .bias = bias_of({groups, 1, n}, Format::abc)};
    const Format format = groups == 1 ? Format::abc : Format::bac;
    add_each_kernel<dnnl::matmul>(batched, as(batched.input, arithmetic.input, format),
                                  as(batched.weights, arithmetic.weights, Format::any),
                                  batched.bias,
                                  as(batched.output, output_dtype(arithmetic.input), format));
    if (groups > 1) return;
    const Formulation single = {.input = {{m, k}, operands_, Format::ab},
                                .weights = {{n, k}, weights_type(arithmetic), Format::ab},
                                .output = {{m, n}, sums_, Format::ab},
                                .bias = bias_of({n}, Format::a)};
    add_each_kernel<dnnl::inner_product_forward>(
        single, dnnl::prop_kind::forward_inference, as(single.input, arithmetic.input, Format::ab),
        as(single.weights, arithmetic.weights, Format::any), single.bias,
        as(single.output, output_dtype(arithmetic.input), Format::ab));
  }

  // The slow general kernels stay only if there is nothing else of their type.
  std::vector<Formulation> take() {
    if (optimized_.empty() && !general_.empty()) optimized_.push_back(general_.front());
    return std::exchange(optimized_, {});
  }

 private:
  static Desc as(const Desc& plain, DType dtype, Format format) {
    return {dims_of(plain), onednn_type(dtype), format};
  }

  DataType weights_type(Arithmetic arithmetic) const {
    return is_float(problem_.dtype) ? onednn_type(arithmetic.weights) : operands_;
  }

  Desc bias_of(const Dims& dims, Format format) const {
    return problem_.epilogue == Epilogue::kNone ? Desc() : Desc(dims, sums_, format);
  }

  template <typename Primitive>
  void add_windowed(const Formulation& plain, const ConvShape& shape, dnnl::algorithm algorithm,
                    Arithmetic arithmetic, Format format) {
    const ConvParams& p = shape.params();
    Dims strides, gaps, before, after;
    for (const AxisKeys& keys : std::span(kAxisKeys).last(shape.is_3d() ? 3 : 2)) {
      strides.push_back(p.*keys.stride);
      gaps.push_back(p.*keys.dilation - 1);
      before.push_back(p.*keys.pad_before);
      after.push_back(p.*keys.pad_after - p.*keys.output_pad);
    }
    add_each_kernel<Primitive>(plain, dnnl::prop_kind::forward_inference, algorithm,
                               as(plain.input, arithmetic.input, format),
                               as(plain.weights, arithmetic.weights, Format::any), plain.bias,
                               as(plain.output, output_dtype(arithmetic.input), format), strides,
                               gaps, before, after);
  }

  template <typename Primitive, typename... Arguments>
  void add_each_kernel(Formulation formulation, const Arguments&... arguments) {
    try {
      auto kernels = kernels_for<Primitive>(attributes_, arguments...);
      do {
        dnnl_primitive_desc_t copy = nullptr;  // oneDNN 3 moves on in place
        dnnl::error::wrap_c_api(dnnl_primitive_desc_clone(&copy, kernels.get()), "could not copy");
        formulation.primitive.reset(copy);
        add(formulation);
      } while (kernels.next_impl());
    } catch (const dnnl::error&) {
      // It has no kernel for this formulation.
    }
  }

  void add(const Formulation& formulation) {
    const dnnl::primitive_desc_base& next = formulation.primitive;
    const std::string_view name = next.impl_info_str();
    if (is_reference(name)) return general_.push_back(formulation);
    const auto family = [](std::string_view kernel) { return kernel.substr(0, kernel.find(':')); };
    for (const Formulation& known : optimized_) {
      // A family lists its widest instruction set first.
      if (family(known.primitive.impl_info_str()) == family(name) &&
          known.primitive.src_desc(0) == next.src_desc(0) &&
          known.primitive.dst_desc(0) == next.dst_desc(0) &&
          known.primitive.get_kind() == next.get_kind()) {
        return;
      }
    }
    optimized_.push_back(formulation);
  }

  const ConvProblem& problem_;
  DataType operands_, sums_;
  dnnl::primitive_attr attributes_;
  std::vector<Formulation> optimized_, general_;
};

dnnl::engine start_onednn() {
  if (simd_target_is_forced()) {
    dnnl::set_max_cpu_isa(simd_vector_bytes() >= 64   ? dnnl::cpu_isa::avx512_core_bf16
                          : simd_vector_bytes() == 32 ? dnnl::cpu_isa::avx2_vnni
                                                      : dnnl::cpu_isa::sse41);
  }
  return {dnnl::engine::kind::cpu, 0};
}

}  // namespace

const dnnl::engine& onednn_engine() {
  static const dnnl::engine engine = start_onednn();
  return engine;
}

std::string onednn_simd_target() {
  onednn_engine();
  switch (dnnl::get_effective_cpu_isa()) {
    case dnnl::cpu_isa{}:  // not x86
      return simd_targets().front();
    case dnnl::cpu_isa::sse41:
      return "SSE4";
    case dnnl::cpu_isa::avx:
      return "AVX";
    case dnnl::cpu_isa::avx2:
    case dnnl::cpu_isa::avx2_vnni:
#if DNNL_VERSION_MAJOR >= 3
    case dnnl::cpu_isa::avx2_vnni_2:
#endif
      return "AVX2";
    default:
      return "AVX3";
  }
}

bool is_reference(std::string_view kernel_name) {
  return kernel_name.find("ref") != std::string_view::npos;
}

int winograd_tile_of(const Formulation& formulation) {
  return winograd_tile_in(formulation.primitive.weights_desc(0));
}

std::vector<Formulation> formulations_of(const ConvProblem& problem, dnnl::algorithm algorithm,
                                         Arithmetic arithmetic) {
  const ConvShape& shape = problem.shape;
  const bool is_product = algorithm == dnnl::algorithm::convolution_direct &&
                          problem.layout == Layout::kNhwc && is_plain_pointwise(shape);
  ConvParams p = shape.params();
  if (is_product && p.height * p.width == 1) std::swap(p.batch, p.width);  // it tiles along a row

  FormulationList list(problem);
  list.add_convolutions(p, algorithm, arithmetic);
  if (is_product) list.add_products(arithmetic);
  return list.take();
}

}  // namespace systolab
