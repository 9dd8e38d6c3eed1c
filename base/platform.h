// The system calls that POSIX lacks. A port to another system replaces platform_linux.cc alone.
#pragma once

#include <bitset>
#include <cstdint>
#include <filesystem>

namespace paddle_lite {

// One bit for each logical CPU of a machine.
using CpuSet = std::bitset<1024>;

// The CPU affinity of the calling thread. It is empty if the system does not give it.
CpuSet AllowedCpus();

struct MachineMemory {
  int64_t ram_bytes = 0;
  int64_t swap_bytes = 0;
};

MachineMemory InstalledMemory();

// Asks for transparent huge pages for this block. It is a hint, which the system may ignore.
void AdviseHugePages(void* block, int64_t bytes);

// Creates a file in `folder` that has no name, and so disappears if the process dies. Returns a
// descriptor for writing, or -1 if the file system cannot do that.
int OpenUnnamedFile(const std::filesystem::path& folder, unsigned mode);
// Gives such a file a name, which must not exist yet. Returns false, and sets errno, if that fails.
bool NameUnnamedFile(int descriptor, const std::filesystem::path& path);

// Whether this is an Arm processor with the sdot instruction.
bool HasArmDotProduct();

}  // namespace paddle_lite
