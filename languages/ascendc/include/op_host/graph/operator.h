// A node of a graph. Callbacks that choose formats or check support take one; davsim calls none of them, so these
// members are declared for the compiler and have no definitions.
#pragma once
#include "tensor.h"

namespace ge {

class TensorDesc {
public:
    Shape GetShape() const;
    Shape GetOriginShape() const;
    Format GetFormat() const;
    Format GetOriginFormat() const;
    DataType GetDataType() const;
    void SetShape(const Shape& shape);
    void SetFormat(Format format);
    void SetDataType(DataType type);
};

class Tensor {
public:
    const uint8_t* GetData() const;
    size_t GetSize() const;
    TensorDesc GetTensorDesc() const;
};

class Operator {
public:
    std::string GetName() const;
    graphStatus GetName(AscendString& name) const;
    graphStatus GetOpType(AscendString& type) const;
    size_t GetInputsSize() const;
    size_t GetOutputsSize() const;
    TensorDesc GetInputDesc(uint32_t index) const;
    TensorDesc GetOutputDesc(uint32_t index) const;
    TensorDesc GetInputDescByName(const char* name) const;
    TensorDesc GetOutputDescByName(const char* name) const;
    template <class T> graphStatus GetAttr(const char* name, T& value) const;
};

}  // namespace ge
