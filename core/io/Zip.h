#pragma once

#include <functional>
#include <string_view>

namespace netsmith {

/// Unpacks the entries of a zip archive, as NumPy writes them, one at a time.
void forEachZipEntry(std::string_view archive,
                     const std::function<void(std::string_view name, std::string_view content)>& visit);

} // namespace netsmith
