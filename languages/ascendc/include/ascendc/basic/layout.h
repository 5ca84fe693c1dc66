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

template <typename T> constexpr size_t LEAVES = 1;
template <typename... Types> constexpr size_t LEAVES<Std::tuple<Types...>> = (LEAVES<Types> + ... + 0);
template <typename T> constexpr bool IS_CONSTANT = std::is_empty_v<T>;
template <typename... Types> constexpr bool IS_CONSTANT<Std::tuple<Types...>> = (IS_CONSTANT<Types> && ...);

// The elements that a matrix takes up. One of fractals has a pair for each dimension, of which the second counts them.
// The vendor gives no size for any other shape.
template <typename Sizes, typename Steps>
constexpr uint32_t Capacity(const Sizes& sizes, const Steps& steps, uint32_t unknown) {
    const auto larger = [](uint32_t a, uint32_t b) { return a > b ? a : b; };
    const auto outer = [](const auto& size, const auto& step) { return Std::get<1>(size) * Std::get<1>(step); };
    if constexpr (LEAVES<Steps> != LEAVES<Sizes>) return unknown;
    else if constexpr (LEAVES<Sizes> == 2 && Std::tuple_size_v<Sizes> == 2)
        return larger(Std::get<0>(sizes) * Std::get<0>(steps), outer(sizes, steps));
    else if constexpr (LEAVES<Sizes> == 4 && Std::tuple_size_v<Sizes> == 2)
        return larger(outer(Std::get<0>(sizes), Std::get<0>(steps)), outer(Std::get<1>(sizes), Std::get<1>(steps)));
    else return unknown;
}

}  // namespace DavsimLowering

/// Layout, MakeLayout, is_layout, is_layout_v, Crd2Idx: from coordinates to an element's index, with `GetShape`,
/// `GetStride`, `GetSize` and `operator()`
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
    static constexpr size_t size =
        DavsimLowering::IS_CONSTANT<Shape<Sizes, Steps>> ? DavsimLowering::Capacity(Sizes{}, Steps{}, 0) : 0;
    constexpr uint32_t GetSize() const { return DavsimLowering::Capacity(shape_, stride_, UINT32_MAX); }
    constexpr Layout& layout() { return *this; }
    constexpr const Layout& layout() const { return *this; }
    constexpr Sizes& GetShape() { return shape_; }
    constexpr const Sizes& GetShape() const { return shape_; }
    constexpr Steps& GetStride() { return stride_; }
    constexpr const Steps& GetStride() const { return stride_; }
    template <size_t first, size_t... more> constexpr auto GetShape() const {
        return MakeShape(Std::get<first>(shape_), Std::get<more>(shape_)...);
    }
    template <size_t first, size_t... more> constexpr auto GetStride() const {
        return MakeStride(Std::get<first>(stride_), Std::get<more>(stride_)...);
    }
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
template <typename T> constexpr bool is_layout_v = is_layout<T>::value;

}  // namespace AscendC
