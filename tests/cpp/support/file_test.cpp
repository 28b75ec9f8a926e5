#include "support/file.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "scratch_folder.hpp"
#include "support/input_error.hpp"

namespace opvet {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;
using namespace std::string_literals;

class File : public testing::Test {
 protected:
  [[nodiscard]] std::ptrdiff_t entries() const { return std::distance(fs::directory_iterator(folder.path()), {}); }

  test::ScratchFolder folder;
  fs::path path = folder / "data";
};

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    EXPECT_EQ(::pipe(ends.data()), 0);
    reading = Descriptor(ends[0]);
    writing = Descriptor(ends[1]);
  }
  Descriptor reading;
  Descriptor writing;
};

fs::path path_of(const Descriptor& file) { return "/dev/fd/" + std::to_string(file.get()); }

TEST_F(File, BytesComeBackUnchangedAndNoDraftStays) {
  const std::string bytes = "\xEF\xBB\xBF\r\n\0\xFF"s + std::string(200'000, 'x');
  write_file(path, "an older and different text");
  write_file(path, bytes);
  EXPECT_EQ(read_file(path, 1), bytes);
  write_file(path, "");
  EXPECT_EQ(read_file(path, 1), "");
  EXPECT_EQ(entries(), 1);
}

TEST_F(File, AnErrorNamesTheFileAndTheCause) {
  EXPECT_THAT([&] { (void)read_file(path, 1); },
              ThrowsMessage<InputError>(AllOf(HasSubstr(path.string()), HasSubstr("No such file"))));
  EXPECT_THAT([&] { (void)read_file(folder.path(), 1); }, ThrowsMessage<InputError>(HasSubstr("Is a directory")));
  EXPECT_THAT([&] { write_file(folder.path(), "x"); }, ThrowsMessage<InputError>(HasSubstr("Is a directory")));
  write_file(path, "x");
  EXPECT_THAT([&] { write_file(path / "below", "x"); }, ThrowsMessage<InputError>(HasSubstr("Not a directory")));
}

TEST_F(File, TheLimitIsInclusive) {
  write_file(path, std::string(1 << 20, 'x'));
  EXPECT_EQ(read_file(path, 1).size(), 1U << 20);
  fs::resize_file(path, (1 << 20) + 1);
  EXPECT_THAT([&] { (void)read_file(path, 1); }, ThrowsMessage<InputError>(HasSubstr("limit of 1 MiB")));
}

TEST_F(File, APipeIsWrittenToAndReadWithinTheLimit) {
  for (const std::size_t limit_mib : {1, 0}) {
    Pipe pipe;
    write_file(path_of(pipe.writing), "through");
    pipe.writing = Descriptor();
    if (limit_mib == 0) {
      EXPECT_THROW((void)read_file(path_of(pipe.reading), limit_mib), InputError);
    } else {
      EXPECT_EQ(read_file(path_of(pipe.reading), limit_mib), "through");
    }
  }
}

TEST_F(File, WritingMakesFoldersAndKeepsPermissions) {
  path = folder / "a" / "b" / "data";
  write_file(path, "old");
  fs::permissions(path, fs::perms::owner_all);
  write_file(path, "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all);
}

TEST_F(File, WritingFollowsALink) {
  write_file(path, "old");
  fs::create_symlink("data", folder / "link");
  write_file(folder / "link", "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(read_file(path, 1), "new");
}

TEST_F(File, WritingFollowsALinkToAFileThatIsNotThereYet) {
  fs::create_symlink("data", folder / "link");
  write_file(folder / "link", "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(read_file(path, 1), "new");
}

TEST_F(File, AFailedWriteLeavesTheOldFileWhole) {
  write_file(path, "old");
  rlimit usual{};
  ASSERT_EQ(::getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit tight{10, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(::setrlimit(RLIMIT_FSIZE, &tight), 0);
  EXPECT_THROW(write_file(path, std::string(100, 'x')), InputError);
  ::setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(read_file(path, 1), "old");
  EXPECT_EQ(entries(), 1);
}

TEST(Descriptor, ClosesWithItsLastOwner) {
  Pipe pipe;
  const int number = pipe.reading.get();
  {
    const Descriptor owner = std::move(pipe.reading);
    EXPECT_NE(::fcntl(number, F_GETFD), -1);
  }
  EXPECT_EQ(::fcntl(number, F_GETFD), -1);
}

}  // namespace
}  // namespace opvet
