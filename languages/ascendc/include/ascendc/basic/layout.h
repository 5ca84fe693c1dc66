// Layouts
#pragma once

namespace AscendC {

/// Shape, Stride, Coord, MakeShape, MakeStride, MakeCoord: tuples, which may be nested
template <typename... Sizes> using Shape = Std::tuple<Sizes...>;
template <typename... Steps> using Stride = Std::tuple<Steps...>;
template <typename... Places> using Coord = Std::tuple<Places...>;
template <typename... Sizes> constexpr Shape<Sizes...> MakeShape(const Sizes&... sizes) { return {sizes...}; }
template <typename... Steps> constexpr Stride<Steps...> MakeStride(const Steps&... steps) { return {steps...}; }
template <typename... Places> constexpr Coord<Places...> MakeCoord(const Places&... places) { return {places...}; }

namespace DavsimLowering {

template <typename T> constexpr bool IS_TUPLE = false;
template <typename... Types> constexpr bool IS_TUPLE<Std::tuple<Types...>> = true;

template <typename Sizes>
constexpr int64_t Product(const Sizes& sizes) {
    if constexpr (!IS_TUPLE<Sizes>) return sizes;
    else if constexpr (Std::tuple_size_v<Sizes> == 0) return 1;
    else return Product(sizes.first) * Product(sizes.rest);
}

}  // namespace DavsimLowering

/// Layout, MakeLayout, is_layout, Crd2Idx: from coordinates to an element's index, with `GetShape`, `GetStride` and
/// `operator()`
// One number that stands for several dimensions counts through the first of them fastest.
template <typename Place, typename Sizes, typename Steps>
constexpr int64_t Crd2Idx(const Place& place, const Sizes& sizes, const Steps& steps) {
    if constexpr (!DavsimLowering::IS_TUPLE<Sizes>) {
        return static_cast<int64_t>(place) * steps;
    } else if constexpr (Std::tuple_size_v<Sizes> == 0) {
        return 0;
    } else if constexpr (DavsimLowering::IS_TUPLE<Place>) {
        return Crd2Idx(place.first, sizes.first, steps.first) + Crd2Idx(place.rest, sizes.rest, steps.rest);
    } else if constexpr (Std::tuple_size_v<Sizes> == 1) {
        return Crd2Idx(place, sizes.first, steps.first);
    } else {
        const int64_t inner = DavsimLowering::Product(sizes.first);
        return Crd2Idx(place % inner, sizes.first, steps.first) + Crd2Idx(place / inner, sizes.rest, steps.rest);
    }
}

template <typename Sizes, typename Steps>
class Layout {
public:
    constexpr Layout(const Sizes& shape = {}, const Steps& stride = {}) : shape_(shape), stride_(stride) {}
    constexpr Layout& layout() { return *this; }
    constexpr const Layout& layout() const { return *this; }
    constexpr Sizes& GetShape() { return shape_; }
    constexpr const Sizes& GetShape() const { return shape_; }
    constexpr Steps& GetStride() { return stride_; }
    constexpr const Steps& GetStride() const { return stride_; }
    template <typename Place>
    constexpr int64_t operator()(const Place& place) const { return Crd2Idx(place, shape_, stride_); }

private:
    Sizes shape_;
    Steps stride_;
};

template <typename Sizes, typename Steps>
constexpr Layout<Sizes, Steps> MakeLayout(const Sizes& shape, const Steps& stride) { return {shape, stride}; }
template <typename Place, typename Sizes, typename Steps>
constexpr int64_t Crd2Idx(const Place& place, const Layout<Sizes, Steps>& layout) { return layout(place); }

template <typename T> struct is_layout : Std::false_type {};
template <typename Sizes, typename Steps> struct is_layout<Layout<Sizes, Steps>> : Std::true_type {};

}  // namespace AscendC
