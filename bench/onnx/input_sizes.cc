#include "systolab/bench/onnx/input_sizes.h"

#include <fmt/core.h>

#include <algorithm>

#include "systolab/bench/console.h"
#include "systolab/bench/text.h"
#include "systolab/kernels/tensor/checked.h"

namespace systolab {
namespace {

std::string declared_text(const DeclaredTensor& input) {
  if (!input.dims) return fmt::format("'{}' ({})", input.name, name_of(input.element));
  std::vector<std::string> sizes;
  for (const DeclaredDim& dim : *input.dims) {
    sizes.push_back(dim.size ? std::to_string(*dim.size) : dim.symbol.empty() ? "?" : dim.symbol);
  }
  return fmt::format("'{}' ({} [{}])", input.name, name_of(input.element), joined(sizes, ", "));
}

// Null if no input has an axis.
const DeclaredDim* batch_axis(const Graph& graph) {
  for (const DeclaredTensor& input : graph.inputs) {
    if (input.dims && !input.dims->empty()) return &input.dims->front();
  }
  return nullptr;
}

// What --dim calls an open axis.
std::string open_axis_name(const DeclaredTensor& input, size_t axis) {
  const std::string& symbol = (*input.dims)[axis].symbol;
  return symbol.empty() || symbol == "?" ? fmt::format("{}:{}", input.name, axis) : symbol;
}

class InputMatcher {
 public:
  InputMatcher(const Graph& graph, const std::vector<GivenInput>& given,
               std::optional<int64_t> batch)
      : graph_(graph), given_(given) {
    const DeclaredDim* axis = batch_axis(graph);
    run_size_ = axis && axis->size ? axis->size : batch;
    if (batch && batch != run_size_) {
      throw InputError(
          fmt::format("--batch is {}, but the model's batch is fixed at {}", *batch, *run_size_));
    }
    if (axis) batch_axis_ = *axis;
  }

  SampleRuns match() && {
    for (size_t i = 0; i < given_.size(); ++i) add(graph_.inputs[i], given_[i]);
    runs_.samples = samples_.value_or(1);
    runs_.batch = std::max<int64_t>(run_size_.value_or(runs_.samples), 1);
    for (size_t i = 0; i < given_.size(); ++i) {
      if (runs_.samples == runs_.batch || !samples_) runs_.is_cut[i] = false;
      const Tensor* values = &given_[i].values;
      if (!runs_.is_cut[i]) runs_.inputs.tensors[i].load = [values] { return values->clone(); };
    }
    return std::move(runs_);
  }

 private:
  void add(const DeclaredTensor& declared, const GivenInput& given) {
    const auto mismatch = [&](const std::string& cause) {
      return InputError(fmt::format(
          "input {} can't take {}, which is {} [{}]{}", declared_text(declared), given.source,
          name_of(given.type.element), format_dims(given.type.dims), cause));
    };
    TensorType type = given.type;
    // No tensor would do for such an input; the planner lists the nodes that read it.
    const bool is_held = storage_of(declared.element).has_value();
    if (!is_held) type.element = declared.element;
    if (type.element != declared.element) throw mismatch(": the types differ");
    if (declared.dims && declared.dims->size() != type.dims.size())
      throw mismatch(": the numbers of axes differ");
    const bool has_samples =
        is_held && declared.dims && !type.dims.empty() && is_batch(declared.dims->front());
    if (has_samples && !samples_) samples_ = type.dims[0];
    if (has_samples && type.dims[0] != samples_)
      throw mismatch(fmt::format(": an earlier input has {} samples", *samples_));
    const bool is_cut = has_samples && run_size_ > 0 && samples_ > run_size_;
    if (is_cut) type.dims[0] = *run_size_;
    for (size_t axis = 0; declared.dims && axis < type.dims.size(); ++axis) {
      const DeclaredDim& dim = (*declared.dims)[axis];
      const int64_t size =
          dim.size ? *dim.size
                   : runs_.inputs.symbols.emplace(open_axis_name(declared, axis), type.dims[axis])
                         .first->second;
      if (size != type.dims[axis]) throw mismatch(fmt::format(": axis {} must be {}", axis, size));
    }
    if (has_samples && !is_cut) run_size_ = samples_;
    runs_.is_cut.push_back(is_cut);
    runs_.inputs.tensors.push_back({type});
  }

  bool is_batch(const DeclaredDim& dim) const {
    return dim.size == batch_axis_.size && dim.symbol == batch_axis_.symbol;
  }

  const Graph& graph_;
  const std::vector<GivenInput>& given_;
  DeclaredDim batch_axis_;
  std::optional<int64_t> run_size_, samples_;
  SampleRuns runs_;
};

}  // namespace

Option dim_option() {
  return {"--dim", "NAME=SIZE", "Sets an ONNX model's open size other than the batch",
          Option::Kind::kValues};
}

SizeFlags::SizeFlags(const Arguments& arguments)
    : batch(arguments.integer("batch", 1, kMaxDimension)) {
  for (const std::string& setting : arguments.list("dim")) {
    const size_t equals = setting.rfind('=');
    if (equals == std::string::npos) {
      throw InputError(
          fmt::format("--dim is '{}', but must be NAME=SIZE, such as sequence=128", setting));
    }
    const std::string name(trimmed(std::string_view(setting).substr(0, equals)));
    dims[name] = parse_integer(setting.substr(equals + 1), "--dim " + name, 0, kMaxDimension);
  }
}

DeclaredSizes declared_sizes(const Graph& graph, const SizeFlags& flags) {
  DeclaredSizes sizes;
  SymbolSizes& symbols = sizes.inputs.symbols;
  std::vector<std::string> missing;
  for (const DeclaredTensor& input : graph.inputs) {
    if (!input.dims) throw InputError(fmt::format("input '{}' has no declared shape", input.name));
    TensorType type = {input.element};
    for (const DeclaredDim& dim : *input.dims) {
      const std::string name = open_axis_name(input, type.dims.size());
      if (!dim.size && !symbols.contains(name)) {
        const bool is_set = flags.dims.contains(name);
        if (is_set) sizes.dims_used += fmt::format(",{}={}", name, flags.dims.at(name));
        if (!is_set && !type.dims.empty()) missing.push_back(fmt::format("--dim {}=SIZE", name));
        symbols[name] = is_set ? flags.dims.at(name) : flags.batch.value_or(1);
      }
      type.dims.push_back(dim.size ? *dim.size : symbols.at(name));
      if (&dim != batch_axis(graph)) continue;
      sizes.batch.from = std::max<int64_t>(type.dims[0], 1);
      sizes.batch.to = flags.batch.value_or(sizes.batch.from);
    }
    sizes.inputs.tensors.push_back({type});
  }
  if (!missing.empty())
    throw InputError("the model leaves sizes open; give " + joined(missing, " "));
  for (const auto& dim : flags.dims) {
    if (symbols.contains(dim.first)) continue;
    warn(fmt::format("--dim {} has no effect on a model that has no open size of that name",
                     dim.first));
  }
  return sizes;
}

int64_t SampleRuns::count() const { return std::max<int64_t>(ceil_div(samples, batch), 1); }

SampleRuns match_inputs(const Graph& graph, const std::vector<GivenInput>& given,
                        std::optional<int64_t> batch) {
  std::vector<std::string> wanted;
  wanted.reserve(graph.inputs.size());
  for (const DeclaredTensor& input : graph.inputs) wanted.push_back(declared_text(input));
  if (given.size() != wanted.size()) {
    throw InputError(fmt::format("the model takes {} input{}, but got {}{}{}", wanted.size(),
                                 wanted.size() == 1 ? "" : "s", given.size(),
                                 wanted.empty() ? "" : ". In order: ", joined(wanted, ", ")));
  }
  return InputMatcher(graph, given, batch).match();
}

}  // namespace systolab
