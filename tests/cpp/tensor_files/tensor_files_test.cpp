#include <gmock/gmock.h>

#include <cstring>
#include <numeric>

#include "formats/tensors/safetensors.hpp"
#include "formats/tensors/tensor_file.hpp"
#include "scratch_folder.hpp"
#include "support/file.hpp"
#include "support/input_error.hpp"
#include "tensor/convert.hpp"

namespace opvet {
namespace {

using testing::ElementsAre;
using namespace std::string_literals;
using Tensors = std::map<std::string, LoadedTensor>;

Tensors load_all(const std::string& name, const Bytes& bytes) {
  Tensors tensors;
  for (const StoredTensor& tensor : read_tensor_file({name, bytes})) tensors[tensor.name] = tensor.load();
  return tensors;
}

template <class T>
std::vector<T> values_of(const LoadedTensor& tensor) {
  std::vector<T> values(tensor.view.size());
  std::memcpy(values.data(), tensor.view.data, values.size() * sizeof(T));
  return values;
}

std::string npy(const std::string& header, const std::string& data) {
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

class Safetensors : public testing::Test {
 protected:
  Tensors round_trip(const std::vector<std::pair<std::string, TensorView>>& tensors) {
    write_safetensors(path, tensors, {{"case", "a \"quoted\"\nline"}});
    return load_all(path, map_file(path));
  }

  test::ScratchFolder folder;
  std::filesystem::path path = folder / "case.safetensors";
};

TEST_F(Safetensors, AnyLayoutComesBackRowMajorAndAligned) {
  const std::vector<std::int32_t> numbers = {0, 1, 2, 3, 4, 5};
  const double scalar = 0.5;
  const Tensors tensors = round_trip({{"odd", std::vector<std::int8_t>{1, 2, 3}},
                                      {"transposed", {numbers.data(), {3, 2}, {1, 3}}},
                                      {"reversed", {&numbers.back(), {3}, {-2}}},
                                      {"broadcast", {&numbers[1], {2, 2}, {0, 1}}},
                                      {"scalar", {&scalar, {}}},
                                      {"empty", {nullptr, DType::bfloat16, {0, 4}}}});
  EXPECT_THAT(values_of<std::int8_t>(tensors.at("odd")), ElementsAre(1, 2, 3));
  EXPECT_THAT(values_of<std::int32_t>(tensors.at("transposed")), ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(values_of<std::int32_t>(tensors.at("reversed")), ElementsAre(5, 3, 1));
  EXPECT_THAT(values_of<std::int32_t>(tensors.at("broadcast")), ElementsAre(1, 2, 1, 2));
  EXPECT_THAT(values_of<double>(tensors.at("scalar")), ElementsAre(0.5));
  EXPECT_THAT(tensors.at("empty").view.shape, ElementsAre(0, 4));
  for (const auto& [name, tensor] : tensors) {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(tensor.view.data) % size_of(tensor.view.dtype), 0U) << name;
  }
}

TEST_F(Safetensors, EveryDtypeKeepsItsBytes) {
  std::string bytes(32, '\0');
  std::iota(bytes.begin(), bytes.end(), 1);
  for (int code = 0; code <= static_cast<int>(DType::complex128); ++code) {
    const auto dtype = static_cast<DType>(code);
    const LoadedTensor tensor = round_trip({{"x", {bytes.data(), dtype, {2}}}}).at("x");
    EXPECT_EQ(tensor.view.dtype, dtype == DType::complex128 ? DType::float64 : dtype);
    const Tensor plain = copy_of(tensor.view);
    EXPECT_EQ(std::memcmp(plain.data(), bytes.data(), 2 * size_of(dtype)), 0) << name(dtype);
  }
  EXPECT_EQ(round_trip({{"x", {bytes.data(), DType::float4_e2m1fn, {3}}}}).at("x").view.dtype, DType::uint8);
}

TEST_F(Safetensors, Float4IsPackedFromTheLowBits) {
  EXPECT_EQ(round_trip({{"x", {"\x01\x0A", DType::float4_e2m1fn, {2}}}}).size(), 1U);
  EXPECT_EQ(read_file(path, 1).back(), '\xA1');
}

TEST_F(Safetensors, ARepeatedOrReservedNameWritesNothing) {
  EXPECT_THROW(write_safetensors(path, {{"x", {}}, {"x", {}}}, {}), std::invalid_argument);
  EXPECT_THROW(write_safetensors(path, {{"__metadata__", {}}}, {}), std::invalid_argument);
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_F(Safetensors, EveryTruncationOfEachFormatIsRefused) {
  write_safetensors(path, {{"x", std::vector<float>{1, 2}}}, {});
  const std::map<std::string, std::string> files = {
      {"a.safetensors", read_file(path, 1)},
      {"a.npy", npy("{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }\n", "abcd")},
      {"a.pb", "\x08\x02\x10\x05\x4A\x04wxyz"}};
  for (const auto& [name, content] : files) {
    EXPECT_EQ(load_all(name, {content}).size(), 1U);
    for (std::size_t size = 0; size < content.size(); ++size) {
      EXPECT_THROW(load_all(name, {std::string_view(content).substr(0, size)}), InputError) << name << ' ' << size;
    }
  }
}

TEST_F(Safetensors, PassesOverUnknownFieldsButNotBadSizes) {
  const auto read = [](const std::string& fields) {
    const std::string header =
        R"({"__metadata__":{"shape":"x"},"t":{"dtype":"U8","data_offsets":[0,2],)" + fields + "}}";
    const std::string content = static_cast<char>(header.size()) + std::string(7, '\0') + header + "ab";
    return load_all("a.safetensors", {content}).at("t").view.shape;
  };
  EXPECT_THAT(read(R"("more":{"shape":[9,[1.5]]},"shape":[2,1],"last":[3])"), ElementsAre(2, 1));
  for (const std::string shape : {"2", "[2.0]", "[-2]", R"(["2"])", "[[2]]", "[2,null]", R"({"a":2})"}) {
    EXPECT_THROW(read(R"("shape":)" + shape), InputError) << shape;
  }
}

TEST(Npy, ReadsHeadersAsOtherWritersSpellThem) {
  for (const char* header : {R"({"shape":(2,1),"fortran_order":False,"descr":"<i2"})",
                             "{'descr': '=i2', 'fortran_order': False, 'shape': (2L, 1L), }  \r\n",
                             "{ 'descr' : 'i2' , 'fortran_order' : True , 'shape' : ( 2 , 1 , ) }"}) {
    const std::string content = npy(header, "\1\0\2\0"s);
    const LoadedTensor tensor = load_all("a.npy", {content}).at("");
    EXPECT_THAT(tensor.view.shape, ElementsAre(2, 1)) << header;
    EXPECT_THAT(values_of<std::int16_t>(tensor), ElementsAre(1, 2)) << header;
  }
}

TEST(Onnx, ReadsRepeatedFieldsPackedOrNot) {
  const std::string unpacked = "\x08\x02\x10\x01\x25\0\0\x80\x3F\x25\0\0\0\x40"s;
  const std::string packed_before_type = "\x22\x08\0\0\x80\x3F\0\0\0\x40\x0A\x01\x02\x10\x01"s;
  for (const std::string& content : {unpacked, packed_before_type}) {
    EXPECT_THAT(values_of<float>(load_all("a.pb", {content}).at("")), ElementsAre(1, 2));
  }
}

TEST(Spool, KeepsBytesInOrderAcrossBlocks) {
  Spool spool;
  std::string expected;
  for (char letter = 'a'; letter < 'h'; ++letter) {
    const std::string piece(Spool::block_size / 3 + 1, letter);
    spool.append(piece);
    expected += piece;
  }
  EXPECT_TRUE(std::move(spool).finish().view == expected);
}

}  // namespace
}  // namespace opvet
