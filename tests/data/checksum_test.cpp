// The checksum of a saved model.
#include "data/archive.hpp"
#include "reading.hpp"

namespace gramian::test {
namespace {

using Checksum = Reading;

TEST_F(Checksum, NoFlippedBitGoesUnnoticed) {
  // The first name imitates the checksum's own key.
  const Model model = classifier(table("\"\"\"checksum\"\":\"\"\",y\n1,u\n2,v\n"));
  std::vector<std::byte> bytes = model.to_bytes();
  EXPECT_EQ(Model::from_bytes(bytes).to_bytes(), bytes);
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    bytes[bit / 8] ^= std::byte{1} << (bit % 8);
    ASSERT_THROW(detail::Archive::from_bytes(bytes), Error) << "bit " << bit;
    bytes[bit / 8] ^= std::byte{1} << (bit % 8);
  }
}

}  // namespace
}  // namespace gramian::test
