// The commands that read result files. The work is done in reports/.
#pragma once

#include "systolab/bench/cli/command.h"
#include "systolab/reports/merge.h"

namespace systolab {

// What `merge` computes, with its warnings.
Results merged_results(std::vector<MergePart> parts, const Arguments& arguments);

Command merge_command();
Command export_command();
Command compare_command();

}  // namespace systolab
