#include "core/project/Step.h"

namespace netsmith {

void Step::transfer(Archive& archive) {
    std::vector<std::string_view> kinds;
    std::ranges::transform(stepKinds(), std::back_inserter(kinds), &Step::kind);
    std::size_t index = archive.reading() ? 0 : std::ranges::find(kinds, kind()) - kinds.begin();
    if (index == kinds.size()) throw Error(msg("A project cannot store a step of the kind '%1'.", kind()));
    Archive settings = archive.choice(kinds, index);
    *this = (archive.reading() ? stepKinds()[index] : *this).m_self->transferred(settings);
}

} // namespace netsmith
