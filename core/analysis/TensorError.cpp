#include "core/analysis/TensorError.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace netsmith {

void TensorError::add(std::span<const float> expected, std::span<const float> actual) {
    for (std::size_t i = 0; i < expected.size(); ++i) {
        const double wanted = expected[i];
        const double got = actual[i];
        const double difference = std::abs(got - wanted);
        if (std::isfinite(difference)) {
            m_expected += wanted * wanted;
            m_actual += got * got;
            m_noise += difference * difference;
            m_largest = std::max(m_largest, difference);
        } else if (wanted != got && !(std::isnan(wanted) && std::isnan(got))) {
            m_noise = m_largest = std::numeric_limits<double>::infinity();
        }
    }
    m_count += std::ssize(expected);
}

double TensorError::sqnr() const {
    return m_noise == 0 ? sqnrLimit : std::clamp(10 * std::log10(m_expected / m_noise), -sqnrLimit, sqnrLimit);
}

double TensorError::cosine() const {
    if (m_noise == 0) return 1;
    if (m_expected == 0 || m_actual == 0 || std::isinf(m_noise)) return 0;
    return std::clamp((m_expected + m_actual - m_noise) / (2 * std::sqrt(m_expected * m_actual)), -1.0, 1.0);
}

} // namespace netsmith
