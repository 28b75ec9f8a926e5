#include "tensor/random.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "tensor/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/random.cpp"
#include <hwy/foreach_target.h>

#include "tensor/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace opvet::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR
using Words = hn::ScalableTag<std::uint64_t>;
using WordVector = hn::Vec<Words>;

/// One Philox block a lane. Each of its four 32-bit numbers is the low half of a lane; the high halves hold litter.
struct Blocks {
  WordVector c0, c1, c2, c3;

  HWY_INLINE Blocks(std::uint64_t block, std::uint64_t id)
      : c0(hn::Add(hn::Iota(Words(), 0), hn::Set(Words(), block))),
        c1(hn::ShiftRight<32>(c0)),
        c2(hn::Set(Words(), id)),
        c3(hn::ShiftRight<32>(c2)) {}

  HWY_INLINE void round(WordVector key0, WordVector key1) {
    const hn::Repartition<std::uint32_t, Words> halves;
    const WordVector product0 = hn::MulEven(hn::BitCast(halves, c0), hn::Set(halves, PHILOX_M4x32_0));
    const WordVector product1 = hn::MulEven(hn::BitCast(halves, c2), hn::Set(halves, PHILOX_M4x32_1));
    c0 = hn::Xor(hn::ShiftRight<32>(product1), hn::Xor(c1, key0));
    c2 = hn::Xor(hn::ShiftRight<32>(product0), hn::Xor(c3, key1));
    c1 = product1;
    c3 = product0;
  }

  HWY_INLINE void store(std::uint64_t* out) const {
    const WordVector low = hn::Set(Words(), 0xFFFFFFFF);
    hn::StoreInterleaved2(hn::Or(hn::And(c0, low), hn::ShiftLeft<32>(c1)),
                          hn::Or(hn::And(c2, low), hn::ShiftLeft<32>(c3)), Words(), out);
  }
};
#endif

void draw_words(Stream stream, std::uint64_t block, std::uint64_t* out, std::size_t count) {
  std::size_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  // Four vectors at a time, since each round waits for the last one's products.
  for (const std::size_t lanes = hn::Lanes(Words()); i + 8 * lanes <= count; i += 8 * lanes, block += 4 * lanes) {
    std::array<Blocks, 4> groups = {Blocks(block, stream.id), Blocks(block + lanes, stream.id),
                                    Blocks(block + 2 * lanes, stream.id), Blocks(block + 3 * lanes, stream.id)};
#pragma GCC unroll 10
    for (std::uint64_t round = 0; round < 10; ++round) {
      const WordVector key0 = hn::Set(Words(), stream.seed + round * PHILOX_W32_0);
      const WordVector key1 = hn::Set(Words(), (stream.seed >> 32) + round * PHILOX_W32_1);
#pragma GCC unroll 4
      for (std::size_t group = 0; group < 4; ++group) groups[group].round(key0, key1);
    }
#pragma GCC unroll 4
    for (std::size_t group = 0; group < 4; ++group) groups[group].store(out + i + 2 * group * lanes);
  }
#endif
  for (; i < count; i += 2) {
    const auto [first, second] = detail::random_block(stream, block++);
    out[i] = first;
    if (i + 1 < count) out[i + 1] = second;
  }
}

/// detail::between, for words or for half words that stand for the top of one.
template <class Bits>
void bits_to_interval(const Bits* bits, Interval interval, double* out, std::size_t count) {
  for_each_vector<double>(count, [=](auto d, std::size_t i) HWY_ATTR {
    const auto one = hn::Set(d, 1);
    const auto word = hn::ShiftLeft<64 - 8 * sizeof(Bits)>(load_bits(hn::RebindToUnsigned<decltype(d)>(), bits + i));
    const auto share = hn::Sub(hn::Or(hn::BitCast(d, hn::ShiftRight<12>(word)), one), one);
    const auto value =
        hn::Add(hn::Mul(hn::Set(d, interval.low), hn::Sub(one, share)), hn::Mul(hn::Set(d, interval.high), share));
    // Min and Max would pick between the two zeros as each processor likes.
    const auto least = hn::Set(d, interval.least);
    const auto most = hn::Set(d, interval.most);
    const auto raised = hn::IfThenElse(hn::Gt(value, least), value, least);
    hn::StoreU(hn::IfThenElse(hn::Lt(raised, most), raised, most), d, out + i);
  });
}

void words_to_interval(const std::uint64_t* words, Interval interval, Resolution resolution, double* out,
                       std::size_t count) {
  static_assert(std::endian::native == std::endian::little);
  if (resolution == Resolution::fine) return bits_to_interval(words, interval, out, count);
  bits_to_interval(reinterpret_cast<const std::uint32_t*>(words), interval, out, count);
}

void words_to_normal(const std::uint64_t* words, std::size_t pairs, double* out) {
  for_each_lane(pairs, [=](std::size_t i) HWY_ATTR {
    const detail::Two<double> pair = detail::normal_pair(words[2 * i], words[2 * i + 1]);
    out[2 * i] = pair.first;
    out[2 * i + 1] = pair.second;
  });
}

}  // namespace
}  // namespace opvet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opvet {
namespace {

HWY_EXPORT(draw_words);
HWY_EXPORT(words_to_interval);
HWY_EXPORT(words_to_normal);

/// Calls `use(words, position)` for each piece of `count` words of the stream.
template <class Use>
void for_each_piece(Stream stream, std::uint64_t first_block, std::size_t count, Use use) {
  alignas(64) std::array<std::uint64_t, 1024> words;
  for (std::size_t done = 0; done < count; done += words.size()) {
    const std::span piece(words.data(), std::min(words.size(), count - done));
    fill_bits(stream, piece, first_block + done / 2);
    use(piece, done);
  }
}

}  // namespace

void fill_bits(Stream stream, std::span<std::uint64_t> out, std::uint64_t first_block) {
  HWY_DYNAMIC_DISPATCH(draw_words)(stream, first_block, out.data(), out.size());
}

void fill_interval(Stream stream, std::uint64_t first, const Interval& interval, Resolution resolution,
                   std::span<double> out) {
  const std::size_t a_word = resolution == Resolution::coarse ? 2 : 1;
  for_each_piece(stream, first / a_word / 2, (out.size() + a_word - 1) / a_word, [&](auto words, std::size_t at) {
    const std::size_t count = std::min(words.size() * a_word, out.size() - at * a_word);
    HWY_DYNAMIC_DISPATCH(words_to_interval)(words.data(), interval, resolution, &out[at * a_word], count);
  });
}

void fill_uniform(Stream stream, std::span<double> out) {
  fill_interval(stream, 0, {0, 1, 0, 1}, Resolution::fine, out);
}

void fill_normal(Stream stream, std::span<double> out) {
  for_each_piece(stream, 0, out.size() / 2 * 2, [&](auto words, std::size_t at) {
    HWY_DYNAMIC_DISPATCH(words_to_normal)(words.data(), words.size() / 2, &out[at]);
  });
  if (out.size() % 2 == 1) {
    const auto [first, second] = detail::random_block(stream, out.size() / 2);
    out.back() = detail::normal_pair(first, second).first;
  }
}

}  // namespace opvet
#endif
