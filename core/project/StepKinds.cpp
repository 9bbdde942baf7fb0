#include "core/processing/Attach.h"
#include "core/project/Step.h"
#include "core/project/edits/ModelEdits.h"
#include "core/project/edits/NodeEdits.h"
#include "core/project/edits/TensorEdits.h"
#include "core/quantize/Quantize.h"
#include "core/rewrite/Conversions.h"
#include "core/rewrite/Simplify.h"

namespace netsmith {

const std::vector<Step>& stepKinds() {
    static const std::vector<Step> kinds = {
        AddNode(),      InsertNode(),      DeleteNodes(),   BypassNode(),    Rewire(),
        SetAttribute(), RenameNode(),      RenameTensors(), ReplaceWeight(), ChangeOutputs(),
        Cut(),          ChangeInput(),     SetMetadata(),   Chain(),         Simplify(),
        ChangeOpset(),  ChangePrecision(), ChangeBatch(),   ChangeLayout(),  Attach(),
        Quantize(),
    };
    return kinds;
}

} // namespace netsmith
