// Shape helpers and ready-made shape inference of the vendor's operator libraries.
#pragma once
#include <algorithm>

#include "../log/log.h"

namespace Ops::Base {

inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }
inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
inline bool IsUnknownShape(const gert::Shape& shape) {
    return std::count(&shape[0], &shape[0] + shape.GetDimNum(), ge::UNKNOWN_DIM) != 0;
}
inline void SetUnknownShape(int64_t rank, gert::Shape& shape) {
    shape.SetScalar();
    while (rank-- > 0) shape.AppendDim(ge::UNKNOWN_DIM);
}

template <class Rank, class Axis> bool CheckAxisBounds(Rank rank, Axis axis) {
    const int64_t count = rank, index = axis;
    return index == 0 || (-count <= index && index < count);
}

template <class T>
void GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape) {
    shape.SetScalar();
    for (int64_t i = 0; i < tensor->GetShapeSize(); i++) shape.AppendDim(tensor->GetData<T>()[i]);
}

template <class Context>
bool GetConstIntToShape(Context* context, int64_t input, gert::Shape& shape) {
    const gert::Tensor* tensor = context->GetInputTensor(input);
    switch (tensor ? tensor->GetDataType() : ge::DT_UNDEFINED) {
        case ge::DT_INT32: return GetValueToShape<int32_t>(tensor, shape), true;
        case ge::DT_UINT32: return GetValueToShape<uint32_t>(tensor, shape), true;
        case ge::DT_INT64: case ge::DT_UINT64: return GetValueToShape<int64_t>(tensor, shape), true;
        default: return false;
    }
}

template <class Context, class T>
bool GetConstInt(Context* context, int64_t input, T& value) {
    gert::Shape values;
    return GetConstIntToShape(context, input, values) && !values.IsScalar() && (value = values[0], true);
}

inline bool BroadcastShape(const gert::Shape* first, const gert::Shape* second, gert::Shape* result) {
    const bool firstIsLonger = first->GetDimNum() >= second->GetDimNum();
    gert::Shape longer = *(firstIsLonger ? first : second);
    const gert::Shape& shorter = *(firstIsLonger ? second : first);
    for (size_t axis = 0; axis < shorter.GetDimNum(); axis++) {
        int64_t& size = longer[longer.GetDimNum() - shorter.GetDimNum() + axis];
        if (size == 1) size = shorter[axis];
        OP_CHECK_IF(shorter[axis] != 1 && shorter[axis] != size,
                    OP_LOGE(, "%s and %s do not broadcast", ToString(*first), ToString(*second)), return false);
    }
    return *result = longer, true;
}

inline bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result) {
    gert::Shape all;
    for (const gert::Shape* shape : shapes) {
        if (!BroadcastShape(&all, shape, &all)) return false;
    }
    return *result = all, true;
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs) {
    std::vector<const gert::Shape*> shapes;
    for (size_t i = 0; i < inputs && context->GetInputShape(i); i++) shapes.push_back(context->GetInputShape(i));
    return BroadcastShape(shapes, context->GetOutputShape(0)) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}
inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) {
    return InferShape4Broadcast(context, 2);
}

inline ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) {
    for (size_t i = 0; i < context->GetComputeNodeOutputNum(); i++) {
        *context->GetOutputShape(i) = *context->GetInputShape(0);
    }
    return ge::GRAPH_SUCCESS;
}

template <class T>
ge::graphStatus DavsimReduce(const gert::Shape& shape, const T* axes, int64_t count, bool keep, gert::Shape& result) {
    const int64_t rank = std::max<int64_t>(shape.GetDimNum(), 1);
    uint32_t reduced = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t axis = axes[i];
        OP_CHECK_IF(!CheckAxisBounds(rank, axis), OP_LOGE(, "%s has no axis %ld", ToString(shape), axis),
                    return ge::GRAPH_FAILED);
        reduced |= 1u << (axis + rank) % rank;
    }
    gert::Shape left;
    for (size_t axis = 0; axis < shape.GetDimNum(); axis++) {
        if (!(reduced >> axis & 1)) left.AppendDim(shape[axis]);
        else if (keep) left.AppendDim(1);
    }
    return result = left, ge::GRAPH_SUCCESS;
}
template <class T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* shape, const T* axes, int32_t count, gert::Shape* result) {
    return DavsimReduce(*shape, axes, count, true, *result);
}
template <class T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* shape, const T* axes, int32_t count, gert::Shape* result) {
    return DavsimReduce(*shape, axes, count, false, *result);
}

template <class T>
ge::graphStatus ReduceDims(const gert::Shape* shape, const gert::Tensor* axes, int32_t count, bool keep,
                           gert::Shape* result) {
    return DavsimReduce(*shape, axes->GetData<T>(), count, keep, *result);
}

// The second input holds the axes, and the first attribute says whether they are kept.
inline ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context) {
    gert::Shape axes;
    OP_CHECK_IF(!GetConstIntToShape(context, 1, axes), OP_LOGE(, "the axes are not integers"), return ge::GRAPH_FAILED);
    const bool* keep = context->GetAttrs()->GetBool(0);
    return DavsimReduce(*context->GetInputShape(0), &axes[0], axes.GetDimNum(), keep && *keep,
                        *context->GetOutputShape(0));
}

}  // namespace Ops::Base
