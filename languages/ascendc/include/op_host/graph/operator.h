// A node of a graph. Callbacks that choose formats or check support take one; davsim calls none of them, so these
// members are declared for the compiler and have no definitions.
#pragma once
#include "tensor.h"

namespace ge {

class TensorDesc {
public:
    TensorDesc();
    explicit TensorDesc(Shape shape, Format format = {}, DataType type = {});
    Shape GetShape() const;
    Shape GetOriginShape() const;
    Format GetFormat() const;
    Format GetOriginFormat() const;
    DataType GetDataType() const;
    void SetShape(const Shape& shape);
    void SetOriginShape(const Shape& shape);
    void SetOriginFormat(Format format);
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
    TensorDesc GetInputDesc(const std::string& name) const;
    TensorDesc GetOutputDesc(const std::string& name) const;
    TensorDesc GetDynamicInputDesc(const char* name, uint32_t index) const;
    graphStatus GetInputConstData(const char* name, Tensor& data) const;
    graphStatus UpdateInputDesc(const char* name, const TensorDesc& tensor);
    graphStatus UpdateOutputDesc(const char* name, const TensorDesc& tensor);
    template <class Name, class T> graphStatus GetAttr(const Name& name, T& value) const;
    template <class Name, class T> Operator& SetAttr(const Name& name, const T& value);
};

}  // namespace ge
