#include "sim/stepped/stepped_array.h"

#include <fmt/format.h>

#include <utility>

#include "base/interrupt_hook.h"
#include "sim/stepped/mac_events.h"
#include "sim/stepped/pe_grid.h"
#include "sim/stepped/phased_array.h"

namespace systolab {
namespace {

template <typename T>
class SteppedEngine final : public SteppedArray {
 public:
  SteppedEngine(const ConvProblem& problem, const Design& design, Placement placement,
                const Schedule& schedule, const Room& room)
      : problem_(problem),
        layer_(problem.shape, design, placement, schedule),
        kernel_(pe_kernel(problem.dtype, mapping().holds_sums(), layer_.skips_zeros())),
        data_(problem, layer_, room, kernel_.lanes) {}

  ConvInfo info() const override {
    const int64_t ticks_held =
        ControlLines::max_ticks_of(layer_) + Sequencer::settle_ticks(mapping());
    return {.packed_weight_bytes = data_.weight_bytes(),
            .workspace_bytes = checked_sum(
                {data_.workspace_bytes(ticks_held), PeGrid<T>::state_bytes(layer_, kernel_)},
                "the workspace"),
            .multiplies = problem_.shape.macs(),
            .simd_target = kernel_.target};
  }

  void prepare(const Tensor& weights) override { data_.prepare(weights); }

  void run(const Tensor& input, Tensor& output) override {
    Machine machine(*this, input, &output);
    machine.run_until(kNeverCycle);
    data_.end_run();
    const Sequencer& sequencer = machine.sequencer;
    counts_ = {sequencer.cycles(),     sequencer.stall_cycles(),   machine.pes.folds(),
               machine.pes.accesses(), sequencer.control_cycles(), data_.dram_bytes()};
  }

  const SteppedCounts& counts() const override { return counts_; }

  void trace(const Tensor& input, CycleWindow window, const CycleObserver& observer,
             int64_t array) override {
    Machine machine(*this, input, nullptr);
    Sequencer& sequencer = machine.sequencer;
    const int64_t first_cycle = 1 - cycles_before_first_mac(layer_);
    if (window.first > first_cycle) {
      const int64_t latest = kNeverCycle - 1 + std::min<int64_t>(first_cycle, 0);
      machine.run_until(std::min(window.first, latest) - first_cycle);
    }
    while (first_cycle + sequencer.cycles() <= window.last && sequencer.step()) {
      CycleRecord record = observe_one_cycle(sequencer, machine.pes, array);
      machine.forget_the_past();
      record.cycle = first_cycle + sequencer.cycles() - 1;
      observer(record);
    }
  }

 private:
  // One run. The sequencer goes ahead, and the PEs follow in batches of ticks: when a batch is
  // full, and before results are taken from them.
  struct Machine {
    Machine(SteppedEngine& engine, const Tensor& input, Tensor* output)
        : data(engine.data_),
          sequencer(engine.layer_, {.mover = &data}),
          pes(engine.layer_, engine.kernel_, data, engine.problem_.threads),
          controls(static_cast<size_t>(ControlLines::max_ticks_of(engine.layer_))) {
      data.begin_run(input, output, [this] { catch_up(); });
    }

    void run_until(int64_t cycle) {
      while (sequencer.cycles() < cycle && sequencer.step()) {
        controls[pending++] = sequencer.control();
        sequencer.skip_idle_cycles(cycle);
        const size_t room = std::min<size_t>(controls.size() - pending, cycle - sequencer.cycles());
        pending += sequencer.coast(std::span(controls).subspan(pending, room));
        if (pending == controls.size()) catch_up();
      }
      catch_up();
    }

    void catch_up() {
      if (pending == 0) return;
      pes.advance(std::span(controls).first(std::exchange(pending, 0)), sequencer.passes());
      forget_the_past();
      poll_interrupt_hook();
    }

    void forget_the_past() {
      sequencer.forget_drained_passes();
      data.forget_tiles_before(sequencer.passes().empty() ? std::numeric_limits<int64_t>::max()
                                                          : sequencer.passes().front().tile);
    }

    DataPath& data;
    Sequencer sequencer;
    PeGrid<T> pes;
    std::vector<ColumnControl> controls;
    size_t pending = 0;
  };

  const Mapping& mapping() const { return layer_.mapping; }

  CycleRecord observe_one_cycle(const Sequencer& sequencer, PeGrid<T>& pes, int64_t array) {
    const ColumnControl control = sequencer.control();
    CycleRecord record{.loading = !mapping().holds_sums() && control.shift_step != kNoSignal,
                       .stalled = sequencer.stalled(),
                       .held = sequencer.held()};
    const typename PeGrid<T>::Watch watch{array, &record.results};
    pes.advance({&control, 1}, sequencer.passes(), &watch);
    std::ranges::sort(record.results, {}, &ResultEvent::col);
    record.pes.reserve(static_cast<size_t>(mapping().rows * mapping().cols));
    for (int64_t row = 0; row < mapping().rows; ++row) {
      for (int64_t col = 0; col < mapping().cols; ++col) {
        record.pes.push_back(pes.array(array).registers(row, col));
      }
    }
    record.macs = useful_macs(layer_, pes.array(array).passes, pes.ticks() - 1, record.pes);
    return record;
  }

  ConvProblem problem_;
  ScheduledLayer layer_;
  PeKernel kernel_;
  DataPath data_;
  SteppedCounts counts_;
};

// A tile that ended inside a block would leave some PE without the input that it selects.
void require_whole_blocks(const ScheduledLayer& layer) {
  if (!layer.skips_zeros() || !layer.cuts_sums()) return;
  if (layer.tiles_along(kKernelHLoop) * layer.tiles_along(kKernelWLoop) == 1 &&
      layer.full_tile.dense_k % layer.mapping.sparsity.block == 0) {
    return;
  }
  throw Mismatch("the stepped array is given tiles that cut a block of sparse weights");
}

void require_steppable(const Hardware& hardware) {
  if (std::max(hardware.rows, hardware.cols) <= kMaxSteppedSide) return;
  throw InputError(fmt::format(
      "the array is {}x{}, but a stepped array has at most {} rows and cols; sim takes up to {}",
      hardware.rows, hardware.cols, kMaxSteppedSide, kMaxModelledSide));
}

// Each memory is built of just the room that the model claims, even where the hardware has more.
void require_room(const LayerCost& modelled, const Design& design) {
  const Hardware& hardware = design.hardware;
  const auto require = [](const char* key, int64_t bytes, int64_t reported,
                          std::optional<double> most) {
    if (bytes <= reported && (!most || static_cast<double>(bytes) <= *most)) return;
    throw Mismatch(
        fmt::format("the stepped array is given {} {}, which is more than the model reports or the "
                    "hardware has",
                    bytes, key));
  };
  const auto times = [](auto limit, auto unit) -> std::optional<double> {
    if (!limit) return std::nullopt;
    return static_cast<double>(*limit) * static_cast<double>(unit);
  };
  const Room& room = modelled.room;
  const int64_t shared = hardware.shared_buffer ? room.weight_bytes : 0;
  const int64_t row_of_sums = design.precision.sum.bytes_of(hardware.cols * hardware.arrays);
  require("buffer_bytes", room.input_bytes + room.result_bytes + room.sum_bytes + shared,
          modelled.storage.buffer_bytes, times(hardware.buffer_kib, 1024));
  require("weight_buffer_bytes", room.weight_bytes - shared, modelled.storage.weight_buffer_bytes,
          times(hardware.weight_buffer_kib, 1024));
  const auto& weights_kib =
      hardware.shared_buffer ? hardware.buffer_kib : hardware.weight_buffer_kib;
  if (modelled.schedule.preloads_weights) {
    require("bytes of preloaded weights", room.weight_bytes,
            hardware.weight_preload > 0 ? room.weight_bytes : 0,
            times(weights_kib, 1024 * hardware.weight_preload));
  }
  require("accumulator_bytes", room.accumulator_depth * row_of_sums,
          modelled.storage.accumulator_bytes, times(hardware.accumulator_depth, row_of_sums));
}

}  // namespace

std::unique_ptr<SteppedArray> make_stepped_array(const ConvProblem& problem,
                                                 const Hardware& hardware, Dataflow dataflow,
                                                 Placement placement,
                                                 const StatedSchedule& stated) {
  require_steppable(hardware);
  const Design design{hardware, dataflow, problem.precision()};
  if (problem.shape.is_transposed()) return make_phased_array(problem, design, placement, stated);
  return make_stepped_array(problem, design, placement,
                            model_layer(problem.shape, design, placement, stated));
}

std::unique_ptr<SteppedArray> make_stepped_array(const ConvProblem& problem, const Design& design,
                                                 Placement placement, const LayerCost& modelled) {
  require_steppable(design.hardware);
  require_room(modelled, design);
  require_whole_blocks({problem.shape, design, placement, modelled.schedule});
  return visit_precision(problem.dtype,
                         [&]<typename Sum>(auto, Sum) -> std::unique_ptr<SteppedArray> {
                           return std::make_unique<SteppedEngine<Sum>>(
                               problem, design, placement, modelled.schedule, modelled.room);
                         });
}

void require_agreement(const SteppedCounts& stepped, const LayerCost& modelled) {
  const auto require = [](const char* key, int64_t counted, int64_t predicted) {
    if (counted == predicted) return;
    throw Mismatch(fmt::format("the stepped array counted {} {}, but the model gives {}", counted,
                               key, predicted));
  };
  require("cycles", stepped.cycles, modelled.cycles.total());
  require("stall_cycles", stepped.stall_cycles, modelled.cycles.stall);
  require("control_cycles", stepped.control_cycles, modelled.cycles.control);
  require("folds", stepped.folds, modelled.folds);
  require("input_reads", stepped.accesses.input_reads, modelled.accesses.input_reads);
  require("weight_reads", stepped.accesses.weight_reads, modelled.accesses.weight_reads);
  require("output_writes", stepped.accesses.output_writes, modelled.accesses.output_writes);
  require("accumulator_reads", stepped.accesses.accumulator_reads,
          modelled.accesses.accumulator_reads);
  require("DRAM bytes of inputs", stepped.dram_bytes.inputs, modelled.dram_bytes.inputs);
  require("DRAM bytes of weights", stepped.dram_bytes.weights, modelled.dram_bytes.weights);
  require("DRAM bytes of outputs", stepped.dram_bytes.outputs, modelled.dram_bytes.outputs);
  require("DRAM bytes of partial sums", stepped.dram_bytes.partial_sums,
          modelled.dram_bytes.partial_sums);
}

}  // namespace systolab
