// Tensors with layouts
#pragma once

namespace AscendC {

namespace DavsimLowering {

template <typename T, TPosition position, typename Arrangement>
class Trait {
public:
    using LiteType = T;
    using LiteLayoutType = Arrangement;
    static constexpr TPosition tPos = position;

    constexpr Trait(const Arrangement& layout = {}) : layout_(layout) {}
    constexpr Arrangement& GetLayout() { return layout_; }
    constexpr const Arrangement& GetLayout() const { return layout_; }
    constexpr void SetLayout(const Arrangement& layout) { layout_ = layout; }
    constexpr auto GetShape() const { return layout_.GetShape(); }
    constexpr auto GetStride() const { return layout_.GetStride(); }

private:
    static_assert(is_layout_v<Arrangement>, "the third parameter of TensorTrait is a Layout");
    Arrangement layout_;
};

using NoLayout = Layout<Shape<>, Stride<>>;

// What a tensor has beside those of a plain one.
template <typename Carried>
class WithTrait {
public:
    Carried& GetTensorTrait() { return trait_; }
    const Carried& GetTensorTrait() const { return trait_; }
    void SetTensorTrait(const Carried& trait) { trait_ = trait; }
    auto GetLayout() const { return trait_.GetLayout(); }
    auto GetShape() const { return trait_.GetShape(); }
    auto GetStride() const { return trait_.GetStride(); }

private:
    Carried trait_;
};

}  // namespace DavsimLowering

/// TensorTrait, MakeTensorTrait, is_tensorTrait, is_tensorTrait_v: a tensor's type, position and layout, with
/// `GetLayout`, `SetLayout`, `GetShape` and `GetStride`. With no layout it is the element type itself
template <typename T, TPosition position = TPosition::GM, typename Arrangement = DavsimLowering::NoLayout>
using TensorTrait = std::conditional_t<__is_same(Arrangement, DavsimLowering::NoLayout), T,
                                       DavsimLowering::Trait<T, position, Arrangement>>;
template <typename T, TPosition position, typename Arrangement>
constexpr DavsimLowering::Trait<T, position, Arrangement> MakeTensorTrait(const Arrangement& layout) {
    return layout;
}
template <typename T> struct is_tensorTrait : Std::false_type {};
template <typename T, TPosition position, typename Arrangement>
struct is_tensorTrait<DavsimLowering::Trait<T, position, Arrangement>> : Std::true_type {};
template <typename T> constexpr bool is_tensorTrait_v = is_tensorTrait<T>::value;

template <typename T> class LocalTensor;
template <typename T> class GlobalTensor;

#define ASCENDC_CARRIED DavsimLowering::Trait<T, position, Arrangement>
#define ASCENDC_LAID_OUT(Tensor)                                  \
    template <typename T, TPosition position, typename Arrangement> \
    class Tensor<ASCENDC_CARRIED> : public Tensor<T>, public DavsimLowering::WithTrait<ASCENDC_CARRIED>
// The rest of a tensor keeps the layout of the whole.
#define ASCENDC_INDEXED(Tensor)                                                      \
    Tensor operator[](uint64_t offset) const {                                       \
        Tensor rest = *this;                                                         \
        static_cast<Tensor<T>&>(rest) = static_cast<const Tensor<T>&>(*this)[offset]; \
        return rest;                                                                 \
    }

ASCENDC_LAID_OUT(LocalTensor) {
public:
    using LocalTensor<T>::LocalTensor;
    LocalTensor() = default;
    explicit LocalTensor(uint32_t address) : LocalTensor<T>(position, address, Arrangement::size) {}
    LocalTensor(uint32_t address, const Arrangement& layout) : LocalTensor<T>(position, address, layout.GetSize()) {
        this->SetTensorTrait(layout);
    }
    ASCENDC_INDEXED(LocalTensor)
};
ASCENDC_LAID_OUT(GlobalTensor) {
public:
    ASCENDC_INDEXED(GlobalTensor)
};

#undef ASCENDC_INDEXED
#undef ASCENDC_LAID_OUT
#undef ASCENDC_CARRIED

}  // namespace AscendC
