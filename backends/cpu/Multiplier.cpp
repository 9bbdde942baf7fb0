#include "backends/cpu/Multiplier.h"

#include <oneapi/dnnl/dnnl.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <vector>

namespace netsmith::cpu {
namespace {

using Desc = dnnl::memory::desc;
using Element = dnnl::memory::data_type;
using Tag = dnnl::memory::format_tag;

constexpr std::size_t mostPrimitives = 1024;

const dnnl::engine& engine() {
    static const dnnl::engine instance(dnnl::engine::kind::cpu, 0);
    return instance;
}

bool supports(dnnl::cpu_isa isa) {
    const auto wanted = static_cast<unsigned>(isa);
    return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & wanted) == wanted;
}

/// oneDNN has fast kernels for a run of panels from AVX2 on. Elsewhere each panel is a plain matrix of its own.
bool takesPanels() {
    static const bool takes = supports(dnnl::cpu_isa::avx2);
    return takes;
}

dnnl::primitive_attr ownScratchpad() {
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    return attributes;
}

dnnl::matmul::primitive_desc describeFloats(const Product& p, Index leftStride, Index resultStride, Index rightStep) {
    const Index leftStep = p.batch > 1 ? p.leftStep : p.rows * leftStride;
    const Index resultStep = p.batch > 1 ? p.resultStep : p.rows * resultStride;
    const dnnl::memory::dims right{p.sharesRight ? 1 : p.batch, p.depth, p.columns};
    return {engine(), Desc({p.batch, p.rows, p.depth}, Element::f32, {leftStep, leftStride, 1}),
            takesPanels() ? Desc(right, Element::f32, Tag::aCB16b32c)
                          : Desc(right, Element::f32, {rightStep, panelWidth, 1}),
            Desc({p.batch, p.rows, p.columns}, Element::f32, {resultStep, resultStride, 1}), ownScratchpad()};
}

/// As a 1×1 convolution, since oneDNN's integer matmul repacks its weights on every call without VNNI.
dnnl::convolution_forward::primitive_desc describeBytes(Index rows, Index depth, Index columns) {
    return {engine(),
            dnnl::prop_kind::forward_inference,
            dnnl::algorithm::convolution_direct,
            Desc({1, depth, 1, rows}, Element::u8, Tag::nhwc),
            Desc({columns, depth, 1, 1}, Element::s8, Tag::any),
            Desc({1, columns, 1, rows}, Element::s32, Tag::nhwc),
            {1, 1},
            {0, 0},
            {0, 0},
            ownScratchpad()};
}

dnnl::memory reordered(dnnl::memory source, const Desc& layout) {
    dnnl::memory result(layout, engine());
    dnnl::stream stream(engine());
    dnnl::reorder(source, result).execute(stream, source, result);
    stream.wait();
    return result;
}

/// A primitive with the memory objects that it is called through.
struct Primitive {
    explicit Primitive(const dnnl::primitive_desc& description)
        : primitive(description), left(description.src_desc(0), engine(), nullptr),
          right(description.weights_desc(0), engine(), nullptr), result(description.dst_desc(0), engine(), nullptr),
          scratchpad(description.scratchpad_desc(), engine(), nullptr), rightLayout(description.weights_desc(0)),
          scratchpadBytes(description.scratchpad_desc().get_size()) {}

    dnnl::primitive primitive;
    dnnl::memory left;
    dnnl::memory right;
    dnnl::memory result;
    dnnl::memory scratchpad;
    Desc rightLayout;
    std::size_t scratchpadBytes;
};

} // namespace

/// The layout may depend on the number of rows, so there is a copy for each one that was asked for.
struct PackedBytes::Layouts {
    Index depth = 0;
    Index columns = 0;
    std::mutex mutex;
    std::vector<std::pair<Desc, dnnl::memory>> copies;

    const void* in(const Desc& layout) {
        const std::scoped_lock lock(mutex);
        for (const auto& [known, copy] : copies)
            if (known == layout) return copy.get_data_handle();
        return copies.emplace_back(layout, reordered(copies.front().second, layout)).second.get_data_handle();
    }
};

PackedBytes::PackedBytes(const std::int8_t* values, Index depth, Index columns, Index typicalRows)
    : m_layouts(std::make_shared<Layouts>(depth, columns)) {
    const dnnl::memory plain({{columns, depth, 1, 1}, Element::s8, Tag::hwio}, engine(),
                             const_cast<std::int8_t*>(values));
    const Desc layout = describeBytes(typicalRows, depth, columns).weights_desc();
    m_layouts->copies.emplace_back(layout, reordered(plain, layout));
}

int PackedBytes::largestExact() {
    return supports(dnnl::cpu_isa::avx2_vnni) || supports(dnnl::cpu_isa::avx512_core_vnni) ? 128 : 64;
}

class Multiplier::Primitives {
public:
    using Key = std::array<Index, 10>;

    template <class Describe>
    Primitive& find(const Key& key, Describe describe) {
        if (const auto found = m_known.find(key); found != m_known.end()) return found->second;
        if (m_known.size() >= mostPrimitives) m_known.clear();
        return m_known.try_emplace(key, describe()).first->second;
    }

    void execute(const Primitive& call, const void* left, const void* right, void* result) {
        if (m_scratchpad.size() < call.scratchpadBytes) m_scratchpad.resize(call.scratchpadBytes);
        call.left.set_data_handle(const_cast<void*>(left));
        call.right.set_data_handle(const_cast<void*>(right));
        call.result.set_data_handle(result);
        call.scratchpad.set_data_handle(m_scratchpad.data());
        const std::array<dnnl_exec_arg_t, 4> arguments{{{DNNL_ARG_SRC, call.left.get()},
                                                        {DNNL_ARG_WEIGHTS, call.right.get()},
                                                        {DNNL_ARG_DST, call.result.get()},
                                                        {DNNL_ARG_SCRATCHPAD, call.scratchpad.get()}}};
        dnnl::error::wrap_c_api(
            dnnl_primitive_execute(call.primitive.get(), m_stream.get(), arguments.size(), arguments.data()),
            "could not multiply two matrices");
    }

private:
    dnnl::stream m_stream{engine()};
    std::map<Key, Primitive> m_known;
    std::vector<std::byte> m_scratchpad;
};

Multiplier::Multiplier() : m_primitives(std::make_unique<Primitives>()) {}

Multiplier::~Multiplier() = default;

void Multiplier::multiply(const Product& product, Rows<const float> left, const float* panels, Rows<float> result) {
    const Index rightStep = ceilDiv(product.columns, panelWidth) * panelSize(product.depth);
    const Index width = takesPanels() ? product.columns : panelWidth;
    for (Index first = 0; first < product.columns; first += width) {
        Product p = product;
        p.columns = std::min(width, product.columns - first);
        const Primitive& call =
            m_primitives->find({p.rows, p.depth, p.columns, p.batch, p.leftStep, p.resultStep, left.stride,
                                result.stride, rightStep, p.sharesRight ? 1 : 0},
                               [&] { return describeFloats(p, left.stride, result.stride, rightStep); });
        m_primitives->execute(call, left.data, panels + first / panelWidth * panelSize(p.depth), result.data + first);
    }
}

void Multiplier::multiply(Index rows, const std::uint8_t* left, const PackedBytes& right, std::int32_t* result) {
    PackedBytes::Layouts& layouts = *right.m_layouts;
    const Primitive& call = m_primitives->find({rows, layouts.depth, layouts.columns},
                                               [&] { return describeBytes(rows, layouts.depth, layouts.columns); });
    m_primitives->execute(call, left, layouts.in(call.rightLayout), result);
}

} // namespace netsmith::cpu
